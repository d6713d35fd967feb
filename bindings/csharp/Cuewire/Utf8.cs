using System;
using System.Text;

namespace Cuewire;

/// <summary>Text from the library.</summary>
internal static unsafe class Utf8
{
    private const int LongestName = 128;

    // Each notice names its event, and should not make garbage for it.
    private static readonly string?[] Recent = new string?[1024];

    internal static string Read(byte* text)
    {
        int length = 0, hash = 0;
        for (; text[length] != 0; length++)
        {
            hash = 31 * hash + text[length];
        }
        if (length > LongestName)
        {
            return Encoding.UTF8.GetString(text, length);
        }
        char* room = stackalloc char[LongestName];
        var letters = new ReadOnlySpan<char>(room, Encoding.UTF8.GetChars(text, length, room, LongestName));
        ref string? place = ref Recent[hash & (Recent.Length - 1)];
        string? known = place;
        return known != null && letters.SequenceEqual(known.AsSpan()) ? known : place = letters.ToString();
    }
}
