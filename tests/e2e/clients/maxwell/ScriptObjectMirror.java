package jdk.nashorn.api.scripting;

/**
 * Maxwell names this class of the JavaScript engine that JDK 15 removed, and does not run without
 * it. Only Maxwell's JavaScript filters would use it, and the test sets none.
 */
public final class ScriptObjectMirror {
  private ScriptObjectMirror() {}
}
