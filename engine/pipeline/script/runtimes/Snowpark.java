// The part of Snowpark that Java and Scala procedures get. jvm.sh splits this into a file for each class.
// pipeline/script/guest.c describes the messages.
package com.snowflake.snowpark_java;

import java.io.*;
import java.lang.reflect.*;
import java.math.*;
import java.nio.charset.StandardCharsets;
import java.util.*;

final class Row {
  private final List<?> values;

  Row(List<?> values) { this.values = values; }

  public int size() { return values.size(); }
  public Object get(int index) { return values.get(index); }
  public Object apply(int index) { return get(index); }
  public boolean isNullAt(int index) { return get(index) == null; }
  public String getString(int index) { return isNullAt(index) ? null : get(index).toString(); }
  public BigDecimal getDecimal(int index) { return new BigDecimal(getString(index)); }
  public int getInt(int index) { return getDecimal(index).intValueExact(); }
  public long getLong(int index) { return getDecimal(index).longValueExact(); }
  public double getDouble(int index) { return Double.parseDouble(getString(index).replace("inf", "Infinity")); }
  public boolean getBoolean(int index) { return (Boolean) get(index); }
  @Override public String toString() { return "Row" + values; }
}

final class DataFrame {
  private final String sql;

  DataFrame(String sql) { this.sql = sql; }

  public Row[] collect() {
    Map<?, ?> result = Session.exchange("sql", sql);
    if (result.containsKey("error")) throw new RuntimeException((String) result.get("error"));
    return ((List<?>) result.get("rows")).stream().map(row -> new Row((List<?>) row)).toArray(Row[]::new);
  }

  public long count() { return new DataFrame("SELECT COUNT(*) FROM (" + sql + "\n)").collect()[0].getLong(0); }
}

final class Session {
  private static final BufferedReader IN = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
  private static final PrintStream OUT = new PrintStream(new FileOutputStream(FileDescriptor.in));
  private String text;
  private int at;

  public DataFrame sql(String query) { return new DataFrame(query); }

  public DataFrame table(String name) {
    return sql("SELECT * FROM IDENTIFIER('" + name.replace("\\", "\\\\").replace("'", "''") + "')");
  }

  // The daemon's JSON has no white space.
  private Object parse() {
    char first = text.charAt(at++);
    if (first == '"') return parseString();
    if (first == '[' || first == '{') {
      List<Object> items = new ArrayList<>();
      while ("]}".indexOf(text.charAt(at)) < 0) {
        if (!items.isEmpty()) at++;
        items.add(parse());
      }
      at++;
      Map<Object, Object> members = new HashMap<>();
      for (int i = 0; first == '{' && i < items.size(); i += 2) members.put(items.get(i), items.get(i + 1));
      return first == '{' ? members : items;
    }
    int start = at - 1;
    while (",]}".indexOf(text.charAt(at)) < 0) at++;
    String word = text.substring(start, at);
    return first == 'n' ? null : first == 't' || first == 'f' ? (Object) (first == 't') : new BigDecimal(word);
  }

  private String parseString() {
    StringBuilder out = new StringBuilder();
    for (char c; (c = text.charAt(at++)) != '"';) {
      if (c != '\\') out.append(c);
      else if ((c = text.charAt(at++)) == 'u') out.append((char) Integer.parseInt(text.substring(at, at += 4), 16));
      else out.append("\"\\\b\f\n\r\t".charAt("\"\\bfnrt".indexOf(c)));
    }
    return out.toString();
  }

  private static Map<?, ?> receive() {
    Session parser = new Session();
    try {
      parser.text = IN.readLine();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return (Map<?, ?>) parser.parse();
  }

  // Keys and values by turns.
  public static void send(Object... parts) {
    StringBuilder out = new StringBuilder();
    for (int i = 0; i < parts.length; i++) {
      Object part = parts[i];
      out.append(i == 0 ? '{' : i % 2 == 0 ? ',' : ':');
      if (part == null || part instanceof Number || part instanceof Boolean) {
        out.append(part);
        continue;
      }
      out.append('"');
      for (char c : part.toString().toCharArray())
        out.append(c < ' ' || c > '~' || c == '"' || c == '\\' ? String.format("\\u%04x", (int) c) : c);
      out.append('"');
    }
    OUT.print(out + "}\n");
    OUT.flush();
  }

  static Map<?, ?> exchange(String key, Object value) {
    send(key, value);
    return receive();
  }

  private static Object argument(Class<?> type, Object value) {
    Row row = new Row(Collections.singletonList(value));
    if (value == null) return null;
    if (type == int.class || type == Integer.class) return row.getInt(0);
    if (type == long.class || type == Long.class) return row.getLong(0);
    if (type == double.class || type == Double.class) return row.getDouble(0);
    if (type == float.class || type == Float.class) return (float) row.getDouble(0);
    if (type == java.sql.Date.class) return java.sql.Date.valueOf(row.getString(0));
    return type == String.class ? row.getString(0) : value;
  }

  private static Object invoke(String handler, List<?> given) throws ReflectiveOperationException {
    int dot = handler.lastIndexOf('.');
    Class<?> owner = Class.forName(handler.substring(0, Math.max(dot, 0)));
    for (Method method : owner.getDeclaredMethods()) {
      Class<?>[] types = method.getParameterTypes();
      if (!method.getName().equals(handler.substring(dot + 1)) || types.length != given.size() + 1) continue;
      Object[] args = new Object[types.length];
      args[0] = new Session();
      for (int i = 1; i < args.length; i++) args[i] = argument(types[i], ((Map<?, ?>) given.get(i - 1)).get("value"));
      method.setAccessible(true);
      if (Modifier.isStatic(method.getModifiers())) return method.invoke(null, args);
      Constructor<?> constructor = owner.getDeclaredConstructor();
      constructor.setAccessible(true);
      return method.invoke(constructor.newInstance(), args);
    }
    throw new NoSuchMethodException("the HANDLER " + handler + " with a Session and " + given.size() + " argument(s)");
  }

  public static void main(String[] unused) {
    Map<?, ?> call = receive();
    try {
      Object result = invoke((String) call.get("handler"), (List<?>) call.get("args"));
      if (result instanceof DataFrame) ((DataFrame) result).collect();
      send(result instanceof DataFrame ? "table" : "value", result);
    } catch (ReflectiveOperationException | RuntimeException thrown) {
      Throwable error = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
      String line = Arrays.stream(error.getStackTrace())
          .filter(frame -> !frame.getClassName().matches("(java|jdk|sun|scala|com\\.snowflake)\\..*"))
          .findFirst().map(frame -> "line " + frame.getLineNumber() + ": ").orElse("");
      send("error", line + error);
    }
  }
}

// These two go to the package org.slf4j.
final class Logger {
  private final String name;

  Logger(String name) { this.name = name; }

  public void trace(String format, Object... values) { log("TRACE", format, values); }
  public void debug(String format, Object... values) { log("DEBUG", format, values); }
  public void info(String format, Object... values) { log("INFO", format, values); }
  public void warn(String format, Object... values) { log("WARN", format, values); }
  public void error(String format, Object... values) { log("ERROR", format, values); }

  private void log(String level, String format, Object[] values) {
    String[] parts = String.valueOf(format).split("\\{\\}", values.length + 1);
    StringBuilder text = new StringBuilder(parts[0]);
    for (int i = 0; i < values.length; i++) text.append(i + 1 < parts.length ? values[i] + parts[i + 1] : " " + values[i]);
    com.snowflake.snowpark.Session.send("log", level, "text", text, "scope", name);
  }
}

final class LoggerFactory {
  public static Logger getLogger(String name) { return new Logger(name); }
  public static Logger getLogger(Class<?> owner) { return new Logger(owner.getName()); }
}
