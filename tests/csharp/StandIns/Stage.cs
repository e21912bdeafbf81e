using System;
using System.Collections.Generic;
using System.Reflection;

// What the stand-ins hold and have been told, and Unity's way of calling private methods by name.
public static class Stage
{
    public static readonly List<object> Objects = new List<object>();
    public static readonly List<object> Destroyed = new List<object>();
    public static readonly List<string> Log = new List<string>();
    public static readonly List<string> Warnings = new List<string>();
    public static readonly List<string> Errors = new List<string>();
    public static readonly List<string> Labels = new List<string>();
    public static readonly List<float> Bars = new List<float>();
    public static float FrameSeconds = 0.25f;
    public static string Clicked;

    // The NavMeshAgent's x, the x that it cannot pass, and whether it stands on the mesh.
    public static float Position, Wall = float.PositiveInfinity;
    public static bool IsOnMesh = true;

    public static T Add<T>(T thing)
    {
        Objects.Add(thing);
        return thing;
    }

    public static Action Message(object behaviour, string name) =>
        (Action)Delegate.CreateDelegate(typeof(Action), behaviour, name);

    public static void Send(object behaviour, string name, int times = 1)
    {
        Action message = Message(behaviour, name);
        for (int time = 0; time < times; time++) message();
    }

    public static UnityEngine.TextAsset Import(string name, string text)
    {
        var asset = Add(new UnityEngine.TextAsset(text) { name = name });
        string[] none = { }, imported = { $"Assets/{name}.json" };
        foreach (Type type in Assembly.Load("Needsim.Editor").GetTypes())
        {
            if (type.BaseType?.Name != "AssetPostprocessor") continue;
            type.GetMethod("OnPostprocessAllAssets", BindingFlags.Static | BindingFlags.NonPublic)
                .Invoke(null, new object[] { imported, none, none, none });
        }
        return asset;
    }
}
