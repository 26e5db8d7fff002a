{{- include "matchwright.check" . }}
{{- range $name, $service := include "matchwright.services" . | fromYaml }}
{{- $tls := $.Values.tls }}
{{- $mountsTls := and $tls.secretName (or $service.ports $tls.trustItsAuthority) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "matchwright.name" $ }}-{{ $name }}
  labels:
    {{- include "matchwright.labels" $ | nindent 4 }}
spec:
  replicas: {{ int $service.replicas }}
  # An old pod goes only once a new one has been ready for a while.
  minReadySeconds: 5
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- toYaml $service.selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge dict $service.selector $service.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- $own := dict
          "checksum/settings" (list $.Values.config $.Values.files $.Values.secrets | toJson | sha256sum)
          "prometheus.io/scrape" "true"
          "prometheus.io/port" (int $.Values.metricsPort | toString)
        }}
        {{- merge dict $service.podAnnotations $own | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add $.Values.drainSeconds $.Values.shutdownSeconds 10 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- toYaml $service.selector | nindent 14 }}
        {{- end }}
      {{- range $key, $value := pick $service "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: {{ $name }}
          image: "{{ $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [matchwright-{{ $name }}, --config, /etc/matchwright/matchwright.toml]
          env:
            {{- include "matchwright.environment" (dict "root" $ "name" $name "service" $service) | trim | nindent 12 }}
          ports:
            {{- range $kind, $port := $service.ports }}
            - { name: {{ $kind }}, containerPort: {{ int $port }} }
            {{- end }}
            - { name: metrics, containerPort: {{ int $.Values.metricsPort }} }
          # On the operator's port, which asks for no certificate whatever the others do.
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 3
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml $service.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/matchwright, readOnly: true }
            - { name: scratch, mountPath: /tmp }
            {{- if $mountsTls }}
            - { name: tls, mountPath: /etc/matchwright-tls, readOnly: true }
            {{- end }}
            {{- with $service.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap: { name: {{ include "matchwright.name" $ }} }
        - name: scratch
          emptyDir: {}
        {{- if $mountsTls }}
        - name: tls
          secret:
            secretName: {{ $tls.secretName | quote }}
            {{- if not $service.ports }}
            # The director serves nothing, and so does not get the servers' private key.
            items: [{ key: ca.crt, path: ca.crt }]
            {{- end }}
        {{- end }}
        {{- with $service.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
