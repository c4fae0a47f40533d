<!-- agentbridge/2, at destination org.gnome.Shell. Results named "json" are JSON text. -->
<node>
  <interface name="org.gnome.AgentBridge">
    <method name="Ping">
      <arg name="version" type="s" direction="out"/>
    </method>
    <method name="GetState">
      <arg name="json" type="s" direction="out"/>
    </method>
    <method name="SetEnabled">
      <arg name="enabled" type="b" direction="in"/>
      <arg name="result" type="b" direction="out"/>
    </method>
    <method name="Screenshot">
      <arg name="cursor" type="b" direction="in"/>
      <arg name="path" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="ScreenshotArea">
      <arg name="x" type="i" direction="in"/>
      <arg name="y" type="i" direction="in"/>
      <arg name="width" type="i" direction="in"/>
      <arg name="height" type="i" direction="in"/>
      <arg name="path" type="s" direction="in"/>
      <arg name="result" type="s" direction="out"/>
    </method>
    <method name="StartRecording">
      <arg name="template" type="s" direction="in"/>
      <arg name="cursor" type="b" direction="in"/>
      <arg name="fps" type="i" direction="in"/>
      <arg name="path" type="s" direction="out"/>
    </method>
    <method name="StartRecordingArea">
      <arg name="x" type="i" direction="in"/>
      <arg name="y" type="i" direction="in"/>
      <arg name="width" type="i" direction="in"/>
      <arg name="height" type="i" direction="in"/>
      <arg name="template" type="s" direction="in"/>
      <arg name="cursor" type="b" direction="in"/>
      <arg name="fps" type="i" direction="in"/>
      <arg name="path" type="s" direction="out"/>
    </method>
    <method name="StopRecording">
      <arg name="path" type="s" direction="out"/>
    </method>
    <method name="GetRecordingState">
      <arg name="json" type="s" direction="out"/>
    </method>
    <method name="MovePointer">
      <arg name="x" type="d" direction="in"/>
      <arg name="y" type="d" direction="in"/>
    </method>
    <method name="PointerButton">
      <arg name="button" type="i" direction="in"/>
      <arg name="pressed" type="b" direction="in"/>
    </method>
    <method name="Click">
      <arg name="x" type="d" direction="in"/>
      <arg name="y" type="d" direction="in"/>
      <arg name="button" type="i" direction="in"/>
      <arg name="count" type="i" direction="in"/>
    </method>
    <method name="Drag">
      <arg name="from_x" type="d" direction="in"/>
      <arg name="from_y" type="d" direction="in"/>
      <arg name="to_x" type="d" direction="in"/>
      <arg name="to_y" type="d" direction="in"/>
      <arg name="button" type="i" direction="in"/>
      <arg name="steps" type="i" direction="in"/>
    </method>
    <method name="Scroll">
      <arg name="x" type="d" direction="in"/>
      <arg name="y" type="d" direction="in"/>
      <arg name="dx" type="d" direction="in"/>
      <arg name="dy" type="d" direction="in"/>
    </method>
    <method name="Key">
      <arg name="keysym" type="u" direction="in"/>
      <arg name="pressed" type="b" direction="in"/>
    </method>
    <method name="KeyChord">
      <arg name="keysyms" type="au" direction="in"/>
    </method>
    <method name="TypeText">
      <arg name="text" type="s" direction="in"/>
      <arg name="method" type="s" direction="in"/>
      <arg name="restore_delay_ms" type="u" direction="in"/>
      <arg name="json" type="s" direction="out"/>
    </method>
    <method name="GetPointer">
      <arg name="json" type="s" direction="out"/>
    </method>
    <method name="GetMonitors">
      <arg name="json" type="s" direction="out"/>
    </method>
    <method name="ListWindows">
      <arg name="json" type="s" direction="out"/>
    </method>
    <method name="ActivateWindow">
      <arg name="id" type="t" direction="in"/>
      <arg name="result" type="b" direction="out"/>
    </method>
    <method name="MoveWindow">
      <arg name="id" type="t" direction="in"/>
      <arg name="x" type="i" direction="in"/>
      <arg name="y" type="i" direction="in"/>
      <arg name="width" type="i" direction="in"/>
      <arg name="height" type="i" direction="in"/>
      <arg name="result" type="b" direction="out"/>
    </method>
  </interface>
</node>
