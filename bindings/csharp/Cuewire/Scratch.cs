using System;
using System.Collections.Generic;
using System.Numerics;
using System.Runtime.InteropServices;
using System.Text;

namespace Cuewire;

/// <summary>A thread's room for the arguments of one call. It is used again, so calls make no garbage.</summary>
internal sealed unsafe class Scratch
{
    [ThreadStatic]
    private static Scratch? current;

    // The last is the largest, and the only one that outlasts a call.
    private readonly List<IntPtr> blocks = new();
    private int size, used;

    ~Scratch() => blocks.ForEach(Marshal.FreeHGlobal);

    internal static Scratch Begin()
    {
        var scratch = current ??= new Scratch();
        for (; scratch.blocks.Count > 1; scratch.blocks.RemoveAt(0))
        {
            Marshal.FreeHGlobal(scratch.blocks[0]);
        }
        scratch.used = 0;
        return scratch;
    }

    internal T* Take<T>(int count) where T : unmanaged
    {
        if (count == 0)
        {
            return null;
        }
        int bytes = checked(count * sizeof(T) + 7) & ~7;
        if (bytes > size - used)
        {
            int larger = checked(2 * Math.Max(size, bytes) + 1024);
            blocks.Add(Marshal.AllocHGlobal(larger));
            (size, used) = (larger, 0);
        }
        used += bytes;
        return (T*)(blocks[blocks.Count - 1] + used - bytes);
    }

    internal T* Copy<T>(T value) where T : unmanaged
    {
        T* copy = Take<T>(1);
        *copy = value;
        return copy;
    }

    internal byte* Text(string? text)
    {
        if (text == null)
        {
            return null;
        }
        if (text.IndexOf('\0') >= 0)
        {
            throw new CuewireException(Result.Invalid, "a name or a path cannot hold a null character");
        }
        int most = Encoding.UTF8.GetMaxByteCount(text.Length);
        byte* bytes = Take<byte>(most + 1);
        fixed (char* letters = text)
        {
            bytes[Encoding.UTF8.GetBytes(letters, text.Length, bytes, most)] = 0;
        }
        return bytes;
    }

    internal byte* Key(byte[]? key)
    {
        if (key == null)
        {
            return null;
        }
        if (key.Length != Engine.KeyBytes)
        {
            throw new CuewireException(Result.Invalid, $"a key has {Engine.KeyBytes} bytes, not {key.Length}");
        }
        byte* copy = Take<byte>(key.Length);
        key.AsSpan().CopyTo(new Span<byte>(copy, key.Length));
        return copy;
    }

    internal Vector3* Pair(Vector3 first, Vector3 second)
    {
        Vector3* pair = Take<Vector3>(2);
        (pair[0], pair[1]) = (first, second);
        return pair;
    }
}
