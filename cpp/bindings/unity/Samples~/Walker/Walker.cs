using System;
using UnityEngine;
using UnityEngine.AI;

namespace Needsim.Samples
{
    // A character that walks to the fridge before it eats.
    //
    // 1. Bake a NavMesh, and put empty GameObjects named "fridge", "bed" and "sofa" on it.
    // 2. Give a Simulation Runner flat.json.
    // 3. Add this to a character, fill in its Runner and Places, and press Play.
    //
    // The model's walk lasts until this script ends it. Nothing is eaten or paid before that.
    [RequireComponent(typeof(NavMeshAgent))]
    public sealed class Walker : MonoBehaviour
    {
        public SimulationRunner runner;

        [Tooltip("Those with the same number share their food and their seats.")]
        public long household = 1;

        [Tooltip("Where to stand for each of the model's places. Name each as its place.")]
        public Transform[] places = { };

        [Tooltip("Metres a second, at normal speed.")]
        public float pace = 1.4f;

        [Tooltip("Metres beyond the stopping distance that count as being there.")]
        public float reach = 0.2f;

        NavMeshAgent body;
        bool isWalking, hasRoute;
        string goal;

        public Agent Agent { get; private set; }

        Simulation Sim => runner.Simulation;

        /// <summary>Call this after runner.Load, as a save has no notices.</summary>
        public void Resume(Agent saved)
        {
            Agent = saved;
            body = GetComponent<NavMeshAgent>();
            Halt();
            Follow();
        }

        void Start()
        {
            if (Agent == default(Agent)) Resume(Sim.AddAgent(household));
            runner.Noticed += OnNotice;
        }

        // A walk has started, finished or been interrupted. Play other actions' animations here.
        void OnNotice(Notice notice)
        {
            if (notice.Agent == Agent) Follow();
        }

        void Update()
        {
            if (!isWalking) return;
            body.speed = pace * Haste();
            if (Sim.Speed == GameSpeed.Paused || (hasRoute && body.pathPending)) return;
            bool hasFailed = !hasRoute || !body.isOnNavMesh ||
                body.pathStatus != NavMeshPathStatus.PathComplete;
            if (!hasFailed && body.remainingDistance > body.stoppingDistance + reach) return;

            // Another script may have given an order in this frame, whose notice is yet to come.
            if (Follow()) return;
            if (hasFailed) Sim.StopAction(Agent);  // It tries again after the goal's cooldown.
            else Sim.FinishAction(Agent);  // The goal starts with the next step.
            Halt();
        }

        void OnDestroy()
        {
            if (runner == null || !runner.HasSimulation || Agent == default(Agent)) return;
            runner.Noticed -= OnNotice;
            Sim.RemoveAgent(Agent);
        }

        // Sends the body where the agent is now going, and returns whether that has changed.
        bool Follow()
        {
            Whereabouts now = Sim.WhereaboutsOf(Agent);
            if (now.IsTravelling == isWalking && (!isWalking || now.Goal == goal)) return false;
            Halt();
            if (!now.IsTravelling) return true;
            isWalking = true;
            goal = now.Goal;
            Transform place = goal == null ? null : Find(Sim.Model.PlaceOf(goal));
            hasRoute = place != null && body.isOnNavMesh && body.SetDestination(place.position);
            return true;
        }

        Transform Find(string place)
        {
            Transform found = Array.Find(places, each => each != null && each.name == place);
            if (found == null) Debug.LogWarning($"Add one named {place} to {name}'s Places.", this);
            return found;
        }

        void Halt()
        {
            isWalking = false;
            if (body.isOnNavMesh) body.ResetPath();
        }

        float Haste()
        {
            if (Sim.Speed == GameSpeed.Paused) return 0;
            return Sim.Speed == GameSpeed.Fast ? (float)Sim.FastMultiplier : 1;
        }
    }
}
