# Exports each node's metrics, by container, into node_exporter's textfile directory.
# Each node loads the module itself: install tma-dkms, and list tma in /etc/modules-load.d.
# The namespace must admit pods with hostNetwork and hostPath (Pod Security level "privileged").
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: tmactl
  namespace: monitoring
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: tmactl}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tmactl}
    spec:
      # The module answers only in the host's network namespace. Nothing listens on a port.
      hostNetwork: true
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux, kubernetes.io/arch: amd64}
      tolerations:
        - {operator: Exists, effect: NoSchedule}
      containers:
        - name: export
          # Build it from the Containerfile beside this file, and name your registry here.
          image: tmactl:0.1.0
          command:
            - sh
            - -c
            - |
              trap 'exit 0' TERM
              # The collection outlives the pod, so after a restart it is running already.
              tmactl start --by cgroup
              while tmactl export --per cgroup --output /textfile; do
                sleep 15 & wait $!
              done
              exit 1
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            capabilities:
              drop: [ALL]
              # The second is for a textfile directory that belongs to node_exporter's user.
              add: [PERFMON, DAC_OVERRIDE]
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {memory: 512Mi}
          volumeMounts:
            - {name: textfile, mountPath: /textfile}
            # The counters, which a new pod carries on.
            - {name: state, mountPath: /run/tmactl}
            # Which cgroups have ended.
            - {name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true}
            # The names of pods and containers are in the names of their logs.
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            - {name: container-logs, mountPath: /var/log/containers, readOnly: true}
      volumes:
        - name: textfile
          hostPath: {path: /var/lib/prometheus/node-exporter, type: DirectoryOrCreate}
        - name: state
          hostPath: {path: /run/tmactl, type: DirectoryOrCreate}
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        - name: pod-logs
          hostPath: {path: /var/log/pods, type: Directory}
        - name: container-logs
          hostPath: {path: /var/log/containers, type: Directory}
