using System;
using System.Runtime.InteropServices;

namespace Cuewire;

/// <summary>Debian's Mono cannot find the members of a span that give a read-only reference, so these go round them.</summary>
internal static class Spans
{
    internal static ref T First<T>(ReadOnlySpan<T> span) => ref MemoryMarshal.GetReference(span);

    internal static ref T First<T>(Span<T> span) => ref MemoryMarshal.GetReference(span);

    internal static T At<T>(ReadOnlyMemory<T> memory, int index) => First(memory.Span.Slice(index, 1));
}
