<?xml version="1.0"?>
<!-- For a cluster started with a number of nodes: what real sites have, and what lets it lose a worker. -->
<configuration>
  <!-- Hadoop's stock limits. -->
  <property><name>yarn.nodemanager.vmem-check-enabled</name><value>true</value></property>
  <property><name>yarn.scheduler.minimum-allocation-mb</name><value>1024</value></property>

  <!-- Defaults of a site that would break a job which did not override them. -->
  <property><name>mapreduce.output.fileoutputformat.compress</name><value>true</value></property>
  <property><name>mapreduce.job.ubertask.enable</name><value>true</value></property>
  <property><name>yarn.app.mapreduce.am.resource.mb</name><value>1536</value></property>

  <property><name>dfs.replication</name><value>2</value></property>
  <property><name>mapreduce.client.submit.file.replication</name><value>2</value></property>

  <!-- A lost worker is given up in seconds, not in ten minutes. -->
  <property><name>yarn.nm.liveness-monitor.expiry-interval-ms</name><value>15000</value></property>
  <property><name>yarn.client.nodemanager-connect.max-wait-ms</name><value>4000</value></property>
  <property><name>yarn.client.nodemanager-connect.retry-interval-ms</name><value>1000</value></property>
  <property><name>mapreduce.reduce.shuffle.connect.timeout</name><value>4000</value></property>
  <property><name>mapreduce.reduce.shuffle.maxfetchfailures</name><value>1</value></property>
</configuration>
