using System;

namespace Cuewire;

/// <summary>One post. It needs no disposing, and once the play is over it touches nothing.</summary>
public readonly struct Play : IEquatable<Play>
{
    /// <summary>From its number.</summary>
    public Play(ulong bits) => Bits = bits;

    /// <summary>Its number, which its engine never uses again; 0 for none.</summary>
    public ulong Bits { get; }

    /// <summary>Whether they are one play.</summary>
    public static bool operator ==(Play left, Play right) => left.Bits == right.Bits;

    /// <summary>Whether they are two plays.</summary>
    public static bool operator !=(Play left, Play right) => left.Bits != right.Bits;

    /// <inheritdoc/>
    public bool Equals(Play other) => this == other;

    /// <inheritdoc/>
    public override bool Equals(object? other) => other is Play play && this == play;

    /// <inheritdoc/>
    public override string ToString() => $"play {Bits}";

    /// <inheritdoc/>
    public override int GetHashCode() => Bits.GetHashCode();
}

/// <summary>Something that sounds are attached to. It exists from its first use until it is destroyed.</summary>
public readonly struct Emitter : IEquatable<Emitter>
{
    /// <summary>From its number.</summary>
    public Emitter(ulong bits) => Bits = bits;

    /// <summary>Its number; 0 for none.</summary>
    public ulong Bits { get; }

    /// <summary>The emitter that stands for an entity's network id, on every machine of a session.</summary>
    public static Emitter Entity(uint networkId) => Native.cuewire_entity((int)networkId);

    /// <summary>Whether they are one emitter.</summary>
    public static bool operator ==(Emitter left, Emitter right) => left.Bits == right.Bits;

    /// <summary>Whether they are two emitters.</summary>
    public static bool operator !=(Emitter left, Emitter right) => left.Bits != right.Bits;

    /// <inheritdoc/>
    public bool Equals(Emitter other) => this == other;

    /// <inheritdoc/>
    public override bool Equals(object? other) => other is Emitter emitter && this == emitter;

    /// <inheritdoc/>
    public override string ToString() => $"emitter {Bits}";

    /// <inheritdoc/>
    public override int GetHashCode() => Bits.GetHashCode();
}

/// <summary>Where a parameter or a switch is set. A play looks on itself, then on its emitter, then globally.</summary>
public readonly struct Scope
{
    internal readonly ScopeKind Kind;
    internal readonly ulong On;

    private Scope(ScopeKind kind, ulong on) => (Kind, On) = (kind, on);

    /// <summary>For everything.</summary>
    public static Scope Global => default;

    /// <summary>For one emitter's plays.</summary>
    public static implicit operator Scope(Emitter emitter) => new(ScopeKind.Emitter, emitter.Bits);

    /// <summary>For one play.</summary>
    public static implicit operator Scope(Play play) => new(ScopeKind.Play, play.Bits);
}

public partial struct Peer
{
    /// <summary>By its number, which is 0 for the server.</summary>
    public static implicit operator Peer(int id) => new(id, null);

    /// <summary>By the name that it joins under.</summary>
    public static implicit operator Peer(string name) => new(0, name);
}
