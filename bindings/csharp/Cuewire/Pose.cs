using System.Numerics;
using System.Runtime.InteropServices;

namespace Cuewire;

/// <summary>The place, motion and orientation of an emitter or a listener. A bare position converts into it.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 4)]
public struct Pose
{
    /// <summary>Where it is.</summary>
    public Vector3 Position;

    /// <summary>Units a second. Only Doppler reads it.</summary>
    public Vector3 Velocity;

    /// <summary>The direction that it faces; ahead if zero.</summary>
    public Vector3 Forward;

    /// <summary>The direction of its top; as upright as it can be if zero.</summary>
    public Vector3 Up;

    /// <summary>Its orientation. Unless it is zero, <see cref="Forward"/> and <see cref="Up"/> are ignored.</summary>
    public Quaternion Rotation;

    private byte teleport;

    /// <summary>With no rotation it is upright and faces ahead.</summary>
    public Pose(Vector3 position, Quaternion rotation = default, Vector3 velocity = default) : this() =>
        (Position, Rotation, Velocity) = (position, rotation, velocity);

    /// <summary>It gets there at once, with no sweep.</summary>
    public bool Teleport
    {
        readonly get => teleport != 0;
        set => teleport = Native.Flag(value);
    }

    /// <summary>Still, upright and facing ahead.</summary>
    public static implicit operator Pose(Vector3 position) => new(position);
}
