<?xml version="1.0" encoding="UTF-8"?>
<!-- Read last, and only by the daemon. Keys for the plugin belong in mapred-site.xml. -->
<configuration>
  <property>
    <name>understudy.history.window</name>
    <value>14d</value>
    <description>Long enough to see a weekly job twice.</description>
  </property>
  <property>
    <name>understudy.watch.requests-in-all</name>
    <value>1200</value>
    <description>A minute: room for about 100 busy jobs without the plugin.</description>
  </property>
</configuration>
