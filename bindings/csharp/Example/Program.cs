// Ana hosts and starts the music. Ben joins late, and each hears the other walk about.
// `Example BANK` plays what Ben hears. `Example BANK FOLDER` writes what each hears into that folder.

using System;
using System.Diagnostics;
using System.IO;
using System.Numerics;
using System.Threading;
using Cuewire;

string Output(string name) => args.Length > 1 ? Path.Combine(args[1], name + ".wav") : name == "ben" ? "default" : "null";

using var bank = Bank.Open(args[0]);
using var ana = new Player("ana", bank, Output("ana"), new Vector3(-3, 0, 0));
using var ben = new Player("ben", bank, Output("ben"), new Vector3(3, 0, 0));

byte[] key = Engine.GenerateKey();
int port = ana.Engine.Host(new HostOptions { Address = "127.0.0.1:0", Key = key });
ana.Engine.PostLoop("music");

bool hasBenJoined = false;
for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < 7; Thread.Sleep(16))
{
    float seconds = (float)clock.Elapsed.TotalSeconds;
    if (seconds > 1.5 && !hasBenJoined)
    {
        ben.Engine.Join(new JoinOptions { Address = $"127.0.0.1:{port}", Key = key, Name = "ben" });
        hasBenJoined = true;
    }
    ana.Update(seconds);
    ben.Update(seconds + 0.25f);
}
ana.Engine.CloseOutput();
ben.Engine.CloseOutput();

internal sealed class Player : IDisposable
{
    private readonly string name;
    private readonly Vector3 home;
    private readonly Emitter feet;
    private int steps;

    public Player(string name, Bank bank, string output, Vector3 home)
    {
        (this.name, this.home) = (name, home);
        Engine = Engine.Start(bank, new EngineConfig { Output = output });
        feet = Engine.NewEmitter();
    }

    public Engine Engine { get; }

    public void Update(float seconds)
    {
        Vector3 place = home + 2 * new Vector3(MathF.Cos(seconds), 0, MathF.Sin(seconds));
        using (Engine.Batch())
        {
            Engine.SetEmitter(feet, place);
            Engine.SetListener(0, place + 1.7f * Vector3.UnitY);
            for (; steps < 2 * seconds; steps++)
            {
                Engine.Post("step", new PostOptions { Emitter = feet, To = Audience.All });
            }
        }
        while (Engine.NextNotice() is { } notice)
        {
            if (notice.Kind == NoticeKind.Started && notice.Origin != Origin.Local)
            {
                Console.WriteLine($"{name} hears the other's {notice.Event}");
            }
            else if (notice.Kind == NoticeKind.OutputLost)
            {
                Console.WriteLine($"{name} has no sound: {notice.Text}");
            }
        }
    }

    public void Dispose() => Engine.Dispose();
}
