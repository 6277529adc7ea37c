# Values for Airflow's official Helm chart, 1.22 or later. docs/kubernetes.md has the commands and the Secrets.
airflowVersion: "3.4.1"
images:
  airflow:
    repository: registry.example.org/msc-airflow
    tag: "0.1.0"

env:
  - { name: MSC_PODS, value: "true" }
  - { name: MSC_POD_IMAGE, value: "registry.example.org/msc-step:0.1.0" }
  - { name: MSC_POD_TRAIN_IMAGE, value: "registry.example.org/msc-step-cuda:0.1.0" }
  - { name: AIRFLOW_CONN_MSC_KUBERNETES, value: '{"conn_type": "kubernetes", "extra": {"in_cluster": true}}' }
extraEnvFrom: |
  - secretRef:
      name: msc-airflow-connections

# The heavy steps are pods, so the scheduler can run the light ones itself.
executor: LocalExecutor
config:
  core:
    parallelism: 16 # each running pod takes one slot
scheduler:
  serviceAccount:
    name: msc-launcher
  safeToEvict: false # the autoscaler would kill its running tasks
  resources:
    # `extract` runs here, and writes the notes to temporary files.
    requests: { cpu: "2", memory: 8Gi, ephemeral-storage: 20Gi }
apiServer:
  resources:
    requests: { cpu: 500m, memory: 2Gi } # the viewer loads the models to annotate a pasted note
dagProcessor:
  resources:
    requests: { cpu: 250m, memory: 1Gi }
# With LocalExecutor, this sizes the scheduler's claim for task logs. The chart's default is 100Gi.
workers:
  celery:
    persistence:
      size: 10Gi
# kubernetes/rbac.yaml grants less than the chart's own role would, and in another namespace.
allowPodLaunching: false

# No default passwords: neither the chart's PostgreSQL, nor its admin user.
postgresql:
  enabled: false
data:
  metadataSecretName: airflow-metadata
createUserJob:
  enabled: false
fernetKeySecretName: airflow-keys
jwtSecretName: airflow-keys
apiSecretKeySecretName: airflow-keys

redis:
  enabled: false
statsd:
  enabled: false
triggerer:
  enabled: false
