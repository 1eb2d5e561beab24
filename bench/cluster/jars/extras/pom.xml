<?xml version="1.0" encoding="UTF-8"?>
<!-- Jars that must stay off the common class path. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>understudy</groupId>
  <artifactId>hadoop-extras</artifactId>
  <version>1</version>

  <properties>
    <excludeTransitive>true</excludeTransitive>
    <mdep.stripVersion>true</mdep.stripVersion>
  </properties>

  <dependencies>
    <!-- The only jar with the web pages that HDFS needs to start. It also has site files. -->
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-hdfs</artifactId>
      <version>${hadoop.version}</version>
      <type>test-jar</type>
    </dependency>
    <!-- Not to be had for every release. As any user's job, it runs on the others. -->
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-mapreduce-examples</artifactId>
      <version>3.4.2</version>
    </dependency>
  </dependencies>
</project>
