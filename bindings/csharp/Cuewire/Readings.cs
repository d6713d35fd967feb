namespace Cuewire;

/// <summary>A bus's recent levels.</summary>
public readonly struct Meter
{
    internal Meter(float peakDb, float rmsDb, float gainReductionDb, ulong faults) =>
        (PeakDb, RmsDb, GainReductionDb, Faults) = (peakDb, rmsDb, gainReductionDb, faults);

    /// <summary>Its peak.</summary>
    public float PeakDb { get; }

    /// <summary>Its RMS level.</summary>
    public float RmsDb { get; }

    /// <summary>How far its compressors and limiters lower it now, as 0 or more.</summary>
    public float GainReductionDb { get; }

    /// <summary>How often its signal was not finite.</summary>
    public ulong Faults { get; }
}

/// <summary>A place in the music.</summary>
public readonly struct MusicalTime
{
    internal MusicalTime(ulong bar, double beat, double bpm, int beatsPerBar) =>
        (Bar, Beat, Bpm, BeatsPerBar) = (bar, beat, bpm, beatsPerBar);

    /// <summary>Counted from 0.</summary>
    public ulong Bar { get; }

    /// <summary>Within the bar, counted from 0.</summary>
    public double Beat { get; }

    /// <summary>Beats a minute.</summary>
    public double Bpm { get; }

    /// <summary>The metre.</summary>
    public int BeatsPerBar { get; }
}

public sealed unsafe partial class Engine
{
    /// <summary>A bus's recent levels. Any thread; not real-time safe.</summary>
    public Meter Meter(string bus)
    {
        var name = Scratch.Begin().Text(bus);
        float peakDb, rmsDb, gainReductionDb;
        ulong faults;
        Native.Check(Native.cuewire_meter(Handle, name, &peakDb, &rmsDb, &faults));
        Native.Check(Native.cuewire_meter_gain_reduction(Handle, name, &gainReductionDb));
        return new Meter(peakDb, rmsDb, gainReductionDb, faults);
    }

    /// <summary>
    /// The bar and beat that are being heard now: in the newest music's segment, or else on the tempo's grid. With neither it
    /// gives null. Any thread; not real-time safe.
    /// </summary>
    public MusicalTime? MusicalTime()
    {
        ulong bar;
        double beat, bpm;
        int beatsPerBar;
        bool isKnown = Native.Check(Native.cuewire_musical_time(Handle, &bar, &beat, &bpm, &beatsPerBar));
        return isKnown ? new MusicalTime(bar, beat, bpm, beatsPerBar) : null;
    }
}
