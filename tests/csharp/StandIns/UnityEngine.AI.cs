using System;

namespace UnityEngine.AI
{
    public enum NavMeshPathStatus { PathComplete, PathPartial, PathInvalid }

    // It walks along x. As in Unity, a path takes some frames, during which no distance seems to
    // remain, and off the mesh it is an error to set a path or to ask its length.
    public sealed class NavMeshAgent : Object
    {
        float target;
        int framesPending;
        bool hasPath;

        public float speed { get; set; } = 3.5f;

        public float stoppingDistance { get; set; }

        public bool pathPending => framesPending > 0;

        public NavMeshPathStatus pathStatus => hasPath && target > Stage.Wall
            ? NavMeshPathStatus.PathPartial
            : NavMeshPathStatus.PathComplete;

        public float remainingDistance => OnMesh(hasPath ? Math.Abs(End - Stage.Position) : 0);

        public bool isOnNavMesh => Stage.IsOnMesh;

        float End => Math.Min(target, Stage.Wall);

        public bool SetDestination(Vector3 target)
        {
            this.target = target.x;
            framesPending = float.IsInfinity(target.x) ? 0 : 3;
            return OnMesh(pathPending);
        }

        public void ResetPath()
        {
            hasPath = OnMesh(false);
            framesPending = 0;
        }

        void Update()
        {
            if (pathPending) hasPath = --framesPending == 0;
            if (!hasPath) return;
            float stride = speed * Stage.FrameSeconds;
            Stage.Position += Math.Max(-stride, Math.Min(stride, End - Stage.Position));
        }

        T OnMesh<T>(T answer) =>
            isOnNavMesh ? answer : throw new InvalidOperationException("It is not on a NavMesh.");
    }
}
