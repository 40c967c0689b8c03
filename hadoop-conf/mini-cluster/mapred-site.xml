<?xml version="1.0"?>
<!-- MapReduce on YARN, tuned for short jobs on one machine. -->
<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <property><name>mapreduce.framework.name</name><value>yarn</value></property>
  <property><name>mapreduce.application.classpath</name><value>${env.MINI_CLUSTER_HOME}/conf,${env.MINI_CLUSTER_HOME}/lib/*</value></property>
  <property><name>mapreduce.jobhistory.address</name><value>localhost:10020</value></property>
  <property><name>mapreduce.jobhistory.admin.address</name><value>localhost:10033</value></property>
  <property><name>mapreduce.jobhistory.webapp.address</name><value>localhost:19888</value></property>
  <property><name>mapreduce.shuffle.port</name><value>0</value></property>
  <property><name>mapreduce.client.submit.file.replication</name><value>1</value></property>

  <property><name>yarn.app.mapreduce.am.command-opts</name><value>-Xmx400m -XX:CompressedClassSpaceSize=64m -XX:ReservedCodeCacheSize=64m</value></property>
  <property><name>yarn.app.mapreduce.am.resource.mb</name><value>768</value></property>

  <!-- A spare attempt or a waiting reducer would only take a core from a working task. -->
  <property><name>mapreduce.map.speculative</name><value>false</value></property>
  <property><name>mapreduce.reduce.speculative</name><value>false</value></property>
  <property><name>mapreduce.job.reduce.slowstart.completedmaps</name><value>1</value></property>

  <!-- Short waits, since there is no network to spare. -->
  <property><name>mapreduce.client.completion.pollinterval</name><value>100</value></property>
  <property><name>mapreduce.client.progressmonitor.pollinterval</name><value>100</value></property>
  <property><name>yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms</name><value>100</value></property>

  <xi:include href="strict.xml"><xi:fallback/></xi:include>
</configuration>
