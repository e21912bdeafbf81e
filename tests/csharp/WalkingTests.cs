using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Needsim;
using Needsim.Samples;
using UnityEngine;
using UnityEngine.AI;

// The sample "Walk to the fridge". A frame is a quarter of a second, and of a game minute.
// Hunger starts at 0.4 and falls by 0.08 an hour. The fridge is 40 frames away.
static class WalkingTests
{
    static readonly string Flat = File.ReadAllText("flat.json").Replace("0.25", "0");
    static readonly List<string> heard = new List<string>();
    static SimulationRunner runner;
    static NavMeshAgent body;
    static Walker walker;

    static Simulation Sim => runner.Simulation;

    static double Read(string name) => Sim.Read(name, walker.Agent);

    static void Open(float fridge = 10)
    {
        runner = Stage.Add(new SimulationRunner { model = Stage.Import("flat", Flat) });
        runner.Noticed += notice =>
            heard.Add($"{notice.Kind} {notice.Name} {notice.Goal}".TrimEnd());
        body = Stage.Add(new NavMeshAgent());
        Transform[] places = { At("bed", -5), null, At("fridge", fridge), At("sofa", -2) };
        walker = new Walker { runner = runner, places = places, pace = 1 };
        Stage.Send(walker, "Start");
    }

    static Transform At(string name, float x) =>
        new Transform { name = name, position = new Vector3(x, 0, 0) };

    static void Frames(int count, Action afterTick = null)
    {
        for (int frame = 0; frame < count; frame++)
        {
            Stage.Send(runner, "Update");
            afterTick?.Invoke();
            Stage.Send(walker, "Update");
            Stage.Send(body, "Update");
        }
    }

    static void CheckUnfed()
    {
        Check.Equal(6.0, Read("food"));
        Check.Near(0.4 - 0.08 * Sim.Time, Read("hunger"));
    }

    static void CheckFailsAndGoesToTheSofa()
    {
        Frames(4 * 30);
        Check.True(heard.Contains("Interrupted walk eat") && !heard.Contains("Started eat"));
        Check.True(heard.Contains("Started watch_tv"));
        CheckUnfed();
    }

    public static void NobodyIsFedWhileStillWalking()
    {
        Open();
        for (int frame = 0; frame < 100 && Stage.Position < 10; frame++)
        {
            CheckUnfed();
            Frames(1);
        }
        Check.Items("Began, Started walk eat", heard);
        Frames(8);
        Check.Items("Finished walk eat, Started eat", heard.Skip(2));
        Check.Equal(5.0, Read("food"));
        Check.True(Read("hunger") > 0.4);
        Check.Items("", Stage.Warnings.Concat(Stage.Errors));
    }

    public static void AWallBurnsNoMealAndItEatsOnceTheWallIsGone()
    {
        Stage.Wall = 6;
        Open();
        CheckFailsAndGoesToTheSofa();
        Frames(4 * 180);
        Check.True(heard.Count(each => each == "Interrupted walk eat") > 2);
        CheckUnfed();
        Stage.Wall = float.PositiveInfinity;
        Frames(4 * 90);
        Check.Equal(5.0, Read("food"));
    }

    public static void AWallThatComesOnTheWayBurnsNoMeal()
    {
        Open();
        Frames(20);
        Stage.Wall = 6;
        CheckFailsAndGoesToTheSofa();
    }

    public static void AFridgeOffTheMeshBurnsNoMeal()
    {
        Open(fridge: float.PositiveInfinity);
        CheckFailsAndGoesToTheSofa();
    }

    public static void AMissingFridgeIsNamedAndBurnsNoMeal()
    {
        Open();
        walker.places[2].name = "Fridge (1)";
        CheckFailsAndGoesToTheSofa();
        Check.True(Stage.Warnings[0].Contains("named fridge"));
    }

    public static void ACharacterThatLeavesTheMeshBurnsNoMeal()
    {
        Open();
        Frames(20);
        Stage.IsOnMesh = false;
        Frames(4 * 30);
        Check.True(heard.Count(each => each == "Interrupted walk eat") > 1);
        CheckUnfed();
        Check.Items("", Stage.Errors);
    }

    public static void AnOrderInTheFrameOfArrivalIsNotFinishedInItsPlace()
    {
        Open();
        Frames(20);
        Stage.Position = 10;
        Frames(1, () => Check.True(Sim.StartAction(walker.Agent, "watch_tv")));
        Frames(20);
        Check.Items("Interrupted walk eat, Started walk watch_tv", heard.Skip(2));
        Frames(40);
        Check.Items("Finished walk watch_tv, Started watch_tv", heard.Skip(4));
        Check.Equal(-2f, Stage.Position);
        CheckUnfed();
        Check.Refused(
            NeedsimStatus.BadArgument, () => Sim.StartAction(walker.Agent, "walk"), "travel");
    }

    public static void AWalkGoesOnAfterALoad()
    {
        Open();
        Frames(20);
        byte[] save = Sim.Save();
        float position = Stage.Position;
        Frames(60);
        runner.Load(save);
        Stage.Position = position;
        walker.Resume(new Agent(walker.Agent.Id));
        Whereabouts now = Sim.WhereaboutsOf(walker.Agent);
        Check.True(now.IsTravelling && now.Goal == "eat" && now.Destination == null);
        Frames(20);
        CheckUnfed();
        Frames(10);
        Check.Equal(5.0, Read("food"));
    }

    public static void AWalkWhoseGoalAReloadRemovesEndsAndIsMadeAgain()
    {
        Open();
        Frames(20);
        Stage.Import("flat", Flat.Replace("\"eat\"", "\"dine\""));
        Frames(60);
        Check.Items(
            "Interrupted walk, Started walk dine, Finished walk dine, Started dine", heard.Skip(2));
    }

    public static void TheBodyKeepsToTheGamesSpeed()
    {
        Open();
        Frames(10);
        float position = Stage.Position;
        Sim.Speed = GameSpeed.Paused;
        Frames(100);
        Check.Equal(position, Stage.Position);
        Sim.Speed = GameSpeed.Fast;
        Frames(1);
        Check.Equal(position + 8 * 0.25f, Stage.Position);
        Stage.Send(walker, "OnDestroy");
        Check.Equal(0, Sim.AgentCount);
    }

    public static void WhereaboutsMakeNoGarbageAndNeedNoTown()
    {
        Simulation sim = Cafe.Open();
        Whereabouts now = default(Whereabouts);
        Check.NoGarbage(() => now = sim.WhereaboutsOf(new Agent(2)));
        Check.Equal(default(Whereabouts), now);
        Check.Equal(0, sim.Zones.Count + sim.Venues.Count);
        Check.Equal(null, sim.Model.PlaceOf("wave"));
        Check.Refused(NeedsimStatus.UnknownName, () => sim.Model.PlaceOf("wav"), "wave");
        Check.Refused(NeedsimStatus.NoSuchAgent, () => sim.WhereaboutsOf(new Agent(3)));
        Check.Refused(
            NeedsimStatus.UnknownName, () => sim.AddAgent(5, "child", zone: "up"), "'up'");
    }

    public static void TheManualsExampleWalks()
    {
        Open();
        var legs = new Legs { runner = runner, agent = walker.Agent };
        runner.Noticed += legs.OnNotice;
        Stage.Send(runner, "Update", 8);
        Check.Equal("fridge", legs.target);
        legs.OnPathEnded(false);
        Stage.Send(runner, "Update", 8);
        Check.Equal("sofa", legs.target);
        legs.OnPathEnded(true);
        Stage.Send(runner, "Update", 8);
        Check.Equal("watch_tv", Sim.ActionOf(walker.Agent));
        CheckUnfed();
    }
}
