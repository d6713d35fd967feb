using System;

namespace Cuewire;

public sealed unsafe partial class BankBuilder
{
    /// <summary>Adds or replaces a clip that banks play by its name. Its interleaved samples are copied.</summary>
    public void Clip(string name, int rateHz, int channels, ReadOnlySpan<float> samples)
    {
        if (channels < 1 || samples.Length % channels != 0)
        {
            throw new CuewireException(Result.Invalid, $"{samples.Length} samples are not whole frames of {channels} channels");
        }
        byte* text = Scratch.Begin().Text(name);
        fixed (float* first = &Spans.First(samples))
        {
            Native.Check(Native.cuewire_bank_builder_clip(Handle, text, rateHz, channels, first, (nuint)(samples.Length / channels)));
        }
    }
}
