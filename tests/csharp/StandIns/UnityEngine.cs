using System;
using System.Linq;

// Just the part of Unity's API that the package uses, with Unity's signatures.
namespace UnityEngine
{
    public class Object
    {
        public string name { get; set; }

        public static bool operator ==(Object x, Object y) => ReferenceEquals(Live(x), Live(y));

        public static bool operator !=(Object x, Object y) => !(x == y);

        public override bool Equals(object other) => ReferenceEquals(this, other);

        public override int GetHashCode() => base.GetHashCode();

        static object Live(Object thing) => Stage.Destroyed.Contains(thing) ? null : thing;
    }

    public class MonoBehaviour : Object
    {
        public T GetComponent<T>() => Stage.Objects.OfType<T>().First();
    }

    public struct Vector3
    {
        public float x;

        public Vector3(float x, float y, float z) => this.x = x;
    }

    public class Transform : Object
    {
        public Vector3 position { get; set; }
    }

    public class TextAsset : Object
    {
        public TextAsset(string text) => bytes = System.Text.Encoding.UTF8.GetBytes(text);

        public byte[] bytes { get; }
    }

    public static class Resources
    {
        public static T[] FindObjectsOfTypeAll<T>() where T : Object =>
            Stage.Objects.OfType<T>().ToArray();
    }

    public static class Time
    {
        public static float unscaledDeltaTime => Stage.FrameSeconds;

        public static float maximumDeltaTime { get; set; } = 1f / 3;
    }

    public static class Debug
    {
        public static void Log(object message, Object context) => Stage.Log.Add($"{message}");

        public static void LogWarning(object message, Object context) =>
            Stage.Warnings.Add($"{message}");

        public static void LogError(object message, Object context) =>
            Stage.Errors.Add($"{message}");

        public static void LogException(Exception exception, Object context) =>
            Stage.Errors.Add(exception.Message);
    }

    public struct Rect
    {
        public Rect(float x, float y, float width, float height) => this.width = width;

        public float width { get; set; }
    }

    public struct Color
    {
        public static readonly Color white, gray, red, green;

        public static Color Lerp(Color a, Color b, float t) => a;
    }

    public class Texture : Object { }

    public class Texture2D : Texture
    {
        public static Texture2D whiteTexture => null;
    }

    public static class GUI
    {
        public static Color color { get; set; }

        public static bool Button(Rect position, string text) => text == Stage.Clicked;

        public static void Label(Rect position, string text) => Stage.Labels.Add(text);

        public static void DrawTexture(Rect position, Texture image) =>
            Stage.Bars.Add(position.width);
    }

    public sealed class AddComponentMenu : Attribute
    {
        public AddComponentMenu(string menuName) { }
    }

    public sealed class DefaultExecutionOrder : Attribute
    {
        public DefaultExecutionOrder(int order) { }
    }

    public sealed class RequireComponent : Attribute
    {
        public RequireComponent(Type requiredComponent) { }
    }

    public sealed class TooltipAttribute : Attribute
    {
        public TooltipAttribute(string tooltip) { }
    }
}
