<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property>
    <name>understudy.link.listen</name>
    <value>0.0.0.0:8765</value>
  </property>
</configuration>
