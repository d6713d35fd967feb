using System;

namespace Cuewire;

public sealed unsafe partial class Engine
{
    /// <summary>In place of a number of beats to quantize to: the next bar.</summary>
    public const double Bar = -1;

    /// <summary>The length of a session key.</summary>
    public const int KeyBytes = 32;

    /// <summary>The native library's version, as "MAJOR.MINOR.PATCH".</summary>
    public static string Version => Utf8.Read(Native.cuewire_version());

    /// <summary>A new session key, from the system's randomness.</summary>
    public static byte[] GenerateKey()
    {
        var key = new byte[KeyBytes];
        fixed (byte* first = key)
        {
            Native.Check(Native.cuewire_generate_key(first));
        }
        return key;
    }

    /// <summary>Places emitters on one frame. A bad pose is left out, and reported once the others have moved.</summary>
    public void SetEmitters(ReadOnlySpan<Emitter> emitters, ReadOnlySpan<Pose> poses)
    {
        if (emitters.Length != poses.Length)
        {
            throw new CuewireException(Result.Invalid, $"there are {emitters.Length} emitters, but {poses.Length} poses");
        }
        fixed (Emitter* firstEmitter = &Spans.First(emitters))
        fixed (Pose* firstPose = &Spans.First(poses))
        {
            Native.Check(Native.cuewire_set_emitters(Handle, firstEmitter, firstPose, (nuint)poses.Length));
        }
    }

    /// <summary>Holds back every command until the result is disposed of, so that they take effect together.</summary>
    public Batch Batch()
    {
        IntPtr token;
        Native.Check(Native.cuewire_batch(Handle, &token));
        return new Batch(token);
    }
}

/// <summary>Commands are held back until this is disposed of, so put it in a <c>using</c>.</summary>
public readonly struct Batch : IDisposable
{
    private readonly IntPtr token;

    internal Batch(IntPtr token) => this.token = token;

    /// <summary>Sends the commands. A second call does nothing.</summary>
    public void Dispose() => Native.cuewire_batch_end(token);
}
