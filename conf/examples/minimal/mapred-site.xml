<?xml version="1.0" encoding="UTF-8"?>
<!-- Lets Understudy act: every job loads the plugin. -->
<configuration>
  <property>
    <name>mapreduce.framework.name</name>
    <value>yarn</value>
  </property>
  <property>
    <name>yarn.app.mapreduce.am.job.speculator.class</name>
    <value>understudy.plugin.UnderstudySpeculator</value>
    <description>Set this only once the jar is on every job's classpath: without it the job fails.</description>
  </property>
</configuration>
