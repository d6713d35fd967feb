using System;

namespace Cuewire;

/// <summary>One thing for the game's netcode to do.</summary>
public readonly struct Outgoing
{
    internal Outgoing(in Native.CuewireOutgoing given, ReadOnlyMemory<byte> message) =>
        (Kind, Connection, Reliable, Message) = (given.kind, given.connection, given.reliable != 0, message);

    /// <summary>What to do.</summary>
    public OutgoingKind Kind { get; }

    /// <summary>The game's own number for the connection.</summary>
    public ulong Connection { get; }

    /// <summary>How the message is to travel.</summary>
    public bool Reliable { get; }

    /// <summary>The message, which the next one from its mailbox overwrites.</summary>
    public ReadOnlyMemory<byte> Message { get; }
}

public sealed unsafe partial class Mailbox
{
    private readonly byte[] buffer = new byte[32 * 1024];

    /// <summary>Hands in that a connection has opened, ended or failed. False once the session is over.</summary>
    public bool Deliver(TransportEventKind kind, ulong connection)
    {
        Native.CuewireTransportEvent happened = new() { kind = kind, connection = connection };
        return Native.Check(Native.cuewire_mailbox_deliver(Handle, &happened, 0));
    }

    /// <summary>
    /// Hands in a message that arrived <paramref name="age"/> seconds ago. A true age keeps the wait for the game's
    /// frame out of the session's clock. False once the session is over.
    /// </summary>
    public bool Deliver(ulong connection, bool reliable, ReadOnlySpan<byte> message, double age = 0)
    {
        fixed (byte* first = &Spans.First(message))
        {
            Native.CuewireTransportEvent happened = new() { kind = TransportEventKind.Received, connection = connection };
            happened.reliable = Native.Flag(reliable);
            happened.bytes = first;
            happened.count = (nuint)message.Length;
            return Native.Check(Native.cuewire_mailbox_deliver(Handle, &happened, age));
        }
    }

    /// <summary>Takes the next thing to do, or gives null. Call it until then, and do each at once.</summary>
    public Outgoing? NextOutgoing()
    {
        // The library's copy of the message lasts only until the next call, or until a dispose.
        lock (buffer)
        {
            bool isHeld = false;
            Handle.DangerousAddRef(ref isHeld);
            try
            {
                Native.CuewireOutgoing next = new() { struct_size = sizeof(Native.CuewireOutgoing) };
                if (!Native.Check(Native.cuewire_mailbox_next_outgoing(Handle, &next)))
                {
                    return null;
                }
                new ReadOnlySpan<byte>(next.bytes, (int)next.count).CopyTo(buffer);
                return new Outgoing(next, buffer.AsMemory(0, (int)next.count));
            }
            finally
            {
                Handle.DangerousRelease();
            }
        }
    }
}
