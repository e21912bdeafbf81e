using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Needsim;

// Plays the script on standard input, and prints what it sees. replay.py does the same in Python.
// A line has fields between tabs, and a real number is written as its 64 bits.
static class Replay
{
    static Simulation sim;
    static readonly Notice[] notices = new Notice[40];

    public static void Run()
    {
        for (string line; (line = Console.ReadLine()) != null;) Do(line.Split('\t'));
    }

    static void Do(string[] f)
    {
        switch (f[0])
        {
            case "create": sim = new Simulation(ReadModel(f[1]), ulong.Parse(f[2])); break;
            case "reload": sim.Reload(ReadModel(f[1])); break;
            case "save": File.WriteAllBytes(f[1], sim.Save()); break;
            case "load": sim = Simulation.Load(File.ReadAllBytes(f[1])); break;
            case "add": sim.AddAgent(long.Parse(f[1]), f[2] == "" ? null : f[2], Traits(f)); break;
            case "move":
                sim.MoveAgent(Who(f[1]), long.Parse(f[2]), f.ElementAtOrDefault(3));
                break;
            case "found": sim.AddAgent(long.Parse(f[1]), zone: f[2]); break;
            case "venues": foreach (Venue v in sim.Venues) Print(v.Name, v.Place, v.Zone); break;
            case "remove": sim.RemoveAgent(Who(f[1])); break;
            case "speed": sim.Speed = (GameSpeed)Enum.Parse(typeof(GameSpeed), f[1], true); break;
            case "pace": sim.SecondsPerHour = Real(f[1]); break;
            case "frames": Frames(int.Parse(f[1]), Real(f[2])); break;
            case "advance": sim.Advance(Real(f[1])); break;
            case "write": sim.Write(f[2], Who(f[1]), Real(f[3])); break;
            case "change": sim.Change(f[2], Who(f[1]), Real(f[3])); break;
            case "override": sim.Override(f[2], Who(f[1]), Real(f[3])); break;
            case "start": Print("started", sim.StartAction(Who(f[1]), f[2])); break;
            case "stop": sim.StopAction(Who(f[1])); break;
            case "finish": sim.FinishAction(Who(f[1])); break;
            case "trigger": sim.Trigger(Who(f[1]), f[2]); break;
            case "explain": Print(sim.Explain(Who(f[1]))); break;
            case "look": Look(); break;
            default: throw new ArgumentException(f[0]);
        }
    }

    static void Frames(int count, double seconds)
    {
        for (int frame = 0; frame < count; frame++)
        {
            sim.Tick(seconds);
            Poll();
        }
    }

    static void Poll()
    {
        for (int count; (count = sim.Poll(notices)) > 0;)
        {
            foreach (Notice n in notices.Take(count))
                Print("notice", Bits(n.Time), n.Agent.Id, n.Kind, n.Name, n.Drive, n.Goal);
        }
    }

    static void Look()
    {
        Poll();
        Print("clock", Bits(sim.Time), Bits(sim.Hour), sim.Day);
        Agent[] agents = sim.GetAgents();
        foreach (Agent one in agents)
        {
            Print("agent", one.Id, sim.HouseholdOf(one), sim.TypeOf(one), sim.ActionOf(one));
            Whereabouts now = sim.WhereaboutsOf(one);
            Print("where", now.IsInside ? now.At : null, now.Goal, now.HomeZone);
        }
        var values = new double[agents.Length];
        foreach (string name in sim.Model.Levels.Append("mood"))
        {
            sim.Read(name, agents, values);
            Print(name, string.Join(" ", values.Select(Bits)));
        }
    }

    static Dictionary<string, double> Traits(string[] fields)
    {
        var traits = new Dictionary<string, double>();
        for (int at = 3; at < fields.Length; at += 2) traits[fields[at]] = Real(fields[at + 1]);
        return traits;
    }

    static Model ReadModel(string path) => Model.Load(File.ReadAllBytes(path));

    static Agent Who(string id) => new Agent(ulong.Parse(id));

    static double Real(string bits) => BitConverter.Int64BitsToDouble(long.Parse(bits));

    static long Bits(double value) => BitConverter.DoubleToInt64Bits(value);

    static void Print(params object[] fields) => Console.WriteLine(string.Join("\t", fields));
}
