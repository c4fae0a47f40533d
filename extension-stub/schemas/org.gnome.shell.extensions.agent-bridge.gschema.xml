<?xml version="1.0" encoding="UTF-8"?>
<schemalist>
  <schema id="org.gnome.shell.extensions.agent-bridge" path="/org/gnome/shell/extensions/agent-bridge/">
    <key name="settings-version" type="u">
      <default>1</default>
      <summary>The format of these settings</summary>
    </key>
    <key name="hold-limit-seconds" type="u">
      <range min="1" max="3600"/>
      <default>60</default>
      <summary>How long a held key or button stays down with no further action</summary>
    </key>
  </schema>
</schemalist>
