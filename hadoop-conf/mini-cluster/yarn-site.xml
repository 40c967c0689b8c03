<?xml version="1.0"?>
<!-- One ResourceManager, and a NodeManager in each worker. -->
<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <property><name>yarn.resourcemanager.hostname</name><value>localhost</value></property>
  <property><name>yarn.nodemanager.hostname</name><value>localhost</value></property>
  <property><name>yarn.nodemanager.localizer.address</name><value>localhost:0</value></property>
  <property><name>yarn.nodemanager.webapp.address</name><value>localhost:0</value></property>
  <property><name>yarn.scheduler.include-port-in-node-name</name><value>true</value></property>
  <property><name>yarn.nodemanager.aux-services</name><value>mapreduce_shuffle</value></property>
  <property><name>yarn.application.classpath</name><value>${env.MINI_CLUSTER_HOME}/conf,${env.MINI_CLUSTER_HOME}/lib/*</value></property>
  <property><name>yarn.nodemanager.env-whitelist</name><value>JAVA_HOME,JDK_JAVA_OPTIONS,PATH,LANG,TZ,HADOOP_HOME,MINI_CLUSTER_HOME,MINI_CLUSTER_INSIDE,MINI_CLUSTER_WORKER_PID</value></property>

  <!-- All state stays in the cluster's folder. -->
  <property><name>yarn.nodemanager.log-dirs</name><value>${env.MINI_CLUSTER_HOME}/logs/containers-${env.MINI_CLUSTER_WORKER:-1}</value></property>
  <property><name>yarn.node-attribute.fs-store.root-dir</name><value>file://${env.MINI_CLUSTER_HOME}/data/node-attributes</value></property>

  <!-- The largest container leaves room for its application master, so no request waits for ever. -->
  <property><name>yarn.nodemanager.resource.memory-mb</name><value>${env.MINI_CLUSTER_NODE_MB}</value></property>
  <property><name>yarn.nodemanager.resource.cpu-vcores</name><value>${env.MINI_CLUSTER_VCORES}</value></property>
  <property><name>yarn.scheduler.minimum-allocation-mb</name><value>64</value></property>
  <property><name>yarn.scheduler.maximum-allocation-mb</name><value>${env.MINI_CLUSTER_CONTAINER_MB:-8192}</value></property>

  <!-- "Enforced" means by cgroups. Turning it off selects the polling check, which needs no privileges. -->
  <property><name>yarn.nodemanager.resource.memory.enforced</name><value>false</value></property>
  <property><name>yarn.nodemanager.pmem-check-enabled</name><value>true</value></property>
  <property><name>yarn.nodemanager.vmem-check-enabled</name><value>false</value></property>
  <property><name>yarn.nodemanager.container-monitor.interval-ms</name><value>1000</value></property>

  <!-- A laptop's disk is often more than 90% full. -->
  <property><name>yarn.nodemanager.disk-health-checker.enable</name><value>false</value></property>
  <property><name>yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage</name><value>100</value></property>

  <!-- Lets "yarn logs" show what a finished task printed. -->
  <property><name>yarn.log-aggregation-enable</name><value>true</value></property>

  <!-- Short waits, since there is no network to spare. -->
  <property><name>yarn.resourcemanager.nodemanagers.heartbeat-interval-ms</name><value>100</value></property>
  <property><name>yarn.resourcemanager.connect.max-wait.ms</name><value>20000</value></property>
  <property><name>yarn.resourcemanager.connect.retry-interval.ms</name><value>2000</value></property>
  <property><name>yarn.client.application-client-protocol.poll-interval-ms</name><value>50</value></property>

  <xi:include href="strict.xml"><xi:fallback/></xi:include>
</configuration>
