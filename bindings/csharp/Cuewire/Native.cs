using System;
using System.Runtime.InteropServices;

namespace Cuewire;

/// <summary>A call has failed. The message gives the cause, and the cure where there is one.</summary>
public sealed class CuewireException : Exception
{
    internal CuewireException(Result result, string message) : base(message) => Result = result;

    /// <summary>What kind of failure it is.</summary>
    public Result Result { get; }
}

internal static unsafe partial class Native
{
    /// <summary>Throws for an error, and says whether the call had anything to give.</summary>
    internal static bool Check(Result result) =>
        result < 0 ? throw new CuewireException(result, Utf8.Read(Native.cuewire_last_error())) : result == Result.Ok;

    internal static byte Flag(bool on) => on ? (byte)1 : (byte)0;
}

internal sealed class NativeHandle : SafeHandle
{
    internal static readonly NativeHandle None = new(IntPtr.Zero, _ => Result.Ok);

    private readonly Func<IntPtr, Result> destroy;

    internal NativeHandle(IntPtr token, Func<IntPtr, Result> destroy) : base(IntPtr.Zero, true)
    {
        this.destroy = destroy;
        SetHandle(token);
    }

    public override bool IsInvalid => handle == IntPtr.Zero;

    /// <summary>It is no address, and the library refuses one that is stale.</summary>
    internal IntPtr Token => handle;

    protected override bool ReleaseHandle()
    {
        // A builder that has built is gone already.
        destroy(handle);
        return true;
    }
}
