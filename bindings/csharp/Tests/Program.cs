// The installed package, judged by what it plays. It needs no test framework, so that it runs on Mono too.

using System;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Threading;
using Cuewire;

const string Definitions = """
    parameters.level = {}
    switches.floor.values = ["wood", "stone"]
    events."hüm" = { play = "half", loop = true, range = [1, 11], attenuation = "linear" }
    events.dial = { play = "half", loop = true, curves = [{ by = "level", volume_db = [[0, 0], [1, -20]] }] }
    events.tap = { by = "floor", switch = { wood = "click", stone = "half" } }
    events.voice.play = "@live"
    """;

var tests = new Action[]
{
    OptionsAndValuesReachTheSound, PosesHaveTheLayoutOfC, ErrorsCarryTheLibrarysMessage, AFrameMakesNoGarbage,
    DisposingTwiceAndUsingAfterwardsAreHarmless, AFinalizerEndsAForgottenEngine, ASessionRunsOverMailboxes,
    ALiveSourcePlaysAndARecordingReplays,
};
foreach (var test in tests)
{
    Console.WriteLine(test.Method.Name.Split("__")[1].Split('|')[0]);
    test();
}
// The process has to end well with this still playing and hosting.
var undisposed = Engine.Start(MakeBank(), new EngineConfig { Output = "null" });
undisposed.Host(new HostOptions { Address = "127.0.0.1:0" });
undisposed.PostLoop("hüm");

static Bank MakeBank()
{
    using var builder = BankBuilder.Create();
    builder.Bytes("bank.toml", System.Text.Encoding.UTF8.GetBytes(Definitions));
    builder.Clip("half", 48_000, 1, Enumerable.Repeat(0.5f, 48_000).ToArray());
    builder.Clip("click", 48_000, 1, new[] { 1f });
    return builder.Build();
}

static (Engine, Renderer) Offline(int channels = 1) => Engine.Offline(MakeBank(), new EngineConfig { Channels = channels });

static void Expect(bool holds, [CallerLineNumber] int line = 0) => _ = holds ? 0 : throw new Exception($"line {line} failed");

static float[] Render(Renderer renderer, int count = 25_600)
{
    var samples = new float[count];
    renderer.Render(samples);
    return samples;
}

static bool Near(float actual, double expected) => Math.Abs(actual - expected) < 1e-4;

static T Thrown<T>(Action action) where T : Exception
{
    try
    {
        action();
    }
    catch (T thrown)
    {
        return thrown;
    }
    throw new Exception($"there was no {typeof(T).Name}");
}

static void OptionsAndValuesReachTheSound()
{
    var (engine, renderer) = Offline();
    engine.Post("tap", new PostOptions { At = 100, VolumeDb = -20, Switches = new[] { new Switch("floor", "wood") } });
    Expect(Near(Render(renderer)[100], 0.1));
    Play dial = engine.Post("dial", new PostOptions { Parameters = new[] { new Parameter("level", 1) } });
    Expect(Near(Render(renderer)[^1], 0.05) && Near((float)engine.Playhead(dial)!, 25_600 / 48_000.0));
    engine.SetParameter(dial, "level", 0);
    Expect(Near(Render(renderer)[^1], 0.5) && engine.Status().Plays == 1 && engine.MusicalTime() == null);
    Expect(System.Math.Abs(engine.Meter("master").PeakDb + 6.02) < 0.5 && engine.Meter("master").GainReductionDb == 0);
    using (var later = engine.At(engine.Frame() + 12_000))
    {
        later.Stop(dial);
    }
    Expect(Render(renderer) is var samples && Near(samples[11_999], 0.5) && samples[^1] == 0);
    var notices = Enumerable.Range(0, 9).Select(_ => engine.NextNotice()).OfType<Notice>().ToArray();
    Expect(notices[^1] is { Kind: NoticeKind.Finished, Reason: Reason.Stopped, Event: "dial" } && notices[^1].Play == dial);
}

static void PosesHaveTheLayoutOfC()
{
    var (engine, renderer) = Offline(2);
    engine.SetCoordinates(Axes.LeftHandedYUp, 1);
    var emitters = new[] { engine.NewEmitter(), Emitter.Entity(7) };
    engine.SetEmitters(emitters, new Pose[] { Vector3.Zero, new Vector3(0, 0, 6) });
    // Turned a quarter to the right, it has the sound on its left, halfway along a linear range.
    engine.SetListener(0, new Pose(Vector3.Zero, Quaternion.CreateFromAxisAngle(Vector3.UnitY, MathF.PI / 2)) { Teleport = true });
    engine.Post("hüm", new PostOptions { Emitter = emitters[1] });
    Expect(Render(renderer) is var samples && Near(samples[^2], 0.25) && Near(samples[^1], 0));
    var found = new Emitter[4];
    Expect(engine.Rays(found) == 1 && found[0] == emitters[1]);
}

static void ErrorsCarryTheLibrarysMessage()
{
    var (engine, _) = Offline();
    Expect(Thrown<CuewireException>(() => engine.Post("hum")) is { Result: Result.UnknownName } it && it.Message.Contains("`hüm`"));
    Expect(Thrown<CuewireException>(() => engine.Post(null!)).Result == Result.NullPointer);
    Expect(Thrown<CuewireException>(() => engine.Post("dial\0more")).Result == Result.Invalid);
    Expect(Thrown<CuewireException>(() => engine.Post(new string('é', 100_000))).Result == Result.UnknownName);
    Expect(Thrown<CuewireException>(() => engine.Join(new JoinOptions { Key = Array.Empty<byte>() })).Message.Contains("32"));
    Expect(Thrown<CuewireException>(() => engine.SetEmitters(new Emitter[2], new Pose[1])).Result == Result.Invalid);
    Expect(Thrown<CuewireException>(() => Bank.Open("nowhere.toml")).Message.Contains("nowhere.toml"));
}

static void AFrameMakesNoGarbage()
{
    var (engine, renderer) = Offline();
    var emitters = Enumerable.Range(0, 1000).Select(_ => engine.NewEmitter()).ToArray();
    var (poses, samples, floor, started) = (new Pose[1000], new float[800], new[] { new Switch("floor", "wood") }, 0);
    long Garbage(int frames)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        for (int frame = 0; frame < frames; frame++)
        {
            using (engine.Batch())
            {
                engine.SetEmitters(emitters, poses);
                engine.SetEmitter(emitters[0], new Vector3(frame, 0, 0));
                engine.SetListener(0, Vector3.One);
                engine.Post("tap", new PostOptions { Emitter = emitters[frame], Position = Vector3.One, Switches = floor });
            }
            renderer.Render(samples);
            while (engine.NextNotice() is { } notice)
            {
                started += notice.Kind == NoticeKind.Started ? 1 : 0;
            }
        }
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }
    Garbage(10);
    Expect(Garbage(200) == 0 && started == 210);
    long counted = GC.GetAllocatedBytesForCurrentThread();
    GC.KeepAlive(new byte[100_000]);
    Expect(GC.GetAllocatedBytesForCurrentThread() > counted);
}

static void DisposingTwiceAndUsingAfterwardsAreHarmless()
{
    var (engine, renderer) = Offline();
    Batch batch = engine.Batch();
    engine.Post("dial");
    foreach (var each in new IDisposable[] { batch, batch, default(Batch), engine, engine })
    {
        each.Dispose();
    }
    Thrown<ObjectDisposedException>(() => engine.Post("dial"));
    Expect(Near(Render(renderer)[^1], 0.5));
}

static void AFinalizerEndsAForgottenEngine()
{
    int port = 0;
    // On a thread of its own, whose stack keeps nothing alive.
    var forgetful = new Thread(() => port = Engine.Inert(MakeBank()).Host(new HostOptions { Address = "127.0.0.1:0" }));
    forgetful.Start();
    forgetful.Join();
    GC.Collect();
    GC.WaitForPendingFinalizers();
    using var next = Engine.Inert(MakeBank());
    Expect(next.Host(new HostOptions { Address = $"127.0.0.1:{port}" }) == port);
}

static void ASessionRunsOverMailboxes()
{
    using var server = Engine.Inert(MakeBank());
    var (client, renderer) = Engine.Build(MakeBank(), new EngineConfig { Channels = 1 });
    var (ends, key) = (new[] { Mailbox.Create(), Mailbox.Create() }, Engine.GenerateKey());
    void PlayUntil(double level)
    {
        for (int frame = 0; !Near(Render(renderer, 480)[^1], level); frame++, Thread.Sleep(10))
        {
            Expect(frame < 3000);
            for (int end = 0; end < 2; end++)
            {
                while (ends[end].NextOutgoing() is { } next)
                {
                    _ = next.Kind switch
                    {
                        OutgoingKind.Connect => ends.All(each => each.Deliver(TransportEventKind.Connected, 1)),
                        OutgoingKind.Send => ends[1 - end].Deliver(1, next.Reliable, next.Message.Span),
                        _ => ends[1 - end].Deliver(TransportEventKind.Closed, 1),
                    };
                }
            }
        }
    }
    server.Host(new HostOptions { Mailbox = ends[0], Key = key, Bounds = (-Vector3.One, Vector3.One) });
    server.PostLoop("dial", new PostOptions { To = Audience.Peers, Peers = new Peer[] { "ana" } });
    client.Join(new JoinOptions { Mailbox = ends[1], Key = key, Name = "ana" });
    PlayUntil(0.5);
    server.Kick("ana", "goodbye");
    PlayUntil(0);
    Expect(client.SessionStatus().Phase == Phase.Offline);
}

static void ALiveSourcePlaysAndARecordingReplays()
{
    string file = Path.Combine(Path.GetTempPath(), $"{Guid.NewGuid()}-é.cwr");
    using var bank = MakeBank();
    var (engine, renderer) = Engine.Offline(bank, new EngineConfig { Channels = 1, Record = file });
    engine.Post("dial");
    float[] heard = Render(renderer), again = new float[heard.Length];
    var (source, _) = engine.PostLive("voice", new LiveFormat { RateHz = 48_000 });
    Expect(source.Push(Enumerable.Repeat(0.25f, 3000).ToArray()) == 3000 && Near(Render(renderer, 2000)[^1], 0.75));
    engine.FinishRecording();
    using (var replay = Replay.Open(file, bank))
    {
        Expect(replay.Render(again) == heard.Length && again.SequenceEqual(heard));
    }
    File.Delete(file);
}
