# docs/operating/deploying.md is the guide to this chart. It brings no Redis and no PostgreSQL.

# Build it from deploy/Dockerfile, and push it to a registry of yours.
image:
  repository: matchwright
  # Empty for the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The text of the config file, as from `--set-file config=matchwright.toml`. It must have keys or
# auth.anonymous_tenant. It goes into a ConfigMap, so give secrets below or through `env`.
# The chart itself sets addresses, ports, timeouts for stopping, the log format and TLS files.
config: ""
# Files to lie beside the config, by name, such as a queue's params_file:
# `--set-file 'files.ranked\.json=ranked.json'`.
files: {}

secrets:
  # A Secret with the entries redis-url and history-url, and any of director-key and token-secret.
  # Empty for the name that the chart's other objects start with, which must then exist already.
  name: ""
  # If you give redisUrl, the chart makes that Secret from these. It needs historyUrl too.
  redisUrl: ""
  historyUrl: ""
  directorKey: ""
  tokenSecret: ""

tls:
  # A Secret with tls.crt and tls.key, for the gRPC and HTTP ports. The certificate must name
  # the backend's Service. Empty for no TLS.
  secretName: ""
  # Whether the director trusts that Secret's ca.crt, in place of the system's authorities.
  # An allocator that has another authority then needs its own `ca`.
  trustItsAuthority: true

# Adds the headless Services open-match-frontend, open-match-backend and open-match-query.
openMatchNames: false

# For metrics and probes. No Service leads to it.
metricsPort: 9464

# How long a server that is told to stop goes on taking calls, while routes to it are removed.
# Raise it above the time that your load balancer takes to notice.
drainSeconds: 5
# How long the calls in flight may then take.
shutdownSeconds: 10

# For every service. Each may also set any of these in its own section below, in their place.
defaults:
  replicas: 2
  # How many of its pods a node drain may take at once.
  maxUnavailable: 1
  serviceType: ClusterIP
  serviceAnnotations: {}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  # More of each, as in a pod's spec: for an allocator's certificates or secret, say.
  env: []
  volumes: []
  volumeMounts: []

frontend:
  resources:
    requests: { cpu: 500m, memory: 256Mi }
    limits: { cpu: "2", memory: 1Gi }

query:
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { cpu: "2", memory: 1Gi }

backend:
  resources:
    requests: { cpu: "1", memory: 1Gi }
    # Room for one tenant's runs and compiles, at the default quotas.
    limits: { cpu: "4", memory: 8Gi }

director:
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { cpu: "1", memory: 512Mi }
