# Example rules for the metrics of "tmactl export". List this file under rule_files.
groups:
  - name: tma
    rules:
      - record: instance:tma_node:ratio_rate5m
        expr: |
          sum by (instance, node) (rate(tma_node_cycles_total[5m]))
            / sum by (instance, node) (rate(tma_node_measured_cycles_total[5m]))

      # Each socket or cgroup weighs as much as its cycles. The last term leaves out hosts with less
      # than about one CPU's worth of work.
      - alert: CacheLineContention
        expr: |
          sum by (instance) (avg_over_time(tma_derived{metric="contention_cost"}[5m])
                               * ignoring (metric, unit) rate(tma_cycles_total[5m]))
              / sum by (instance) (rate(tma_cycles_total[5m])) > 15
            and on (instance) sum by (instance) (rate(tma_cycles_total[5m])) > 2e9
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: contention costs {{ $value | printf \"%.0f\" }}% of the time"
          description: "Run 'tmactl why' there to see which cache lines the CPUs fight over."

      # On a large host, one container can be in trouble while the average is fine.
      - alert: ContainerCacheLineContention
        expr: |
          (avg_over_time(tma_derived{metric="contention_cost"}[5m]) > 15
              and ignoring (metric, unit) rate(tma_cycles_total[5m]) > 2e9)
            * on (instance, cgroup) group_left (name)
              topk by (instance, cgroup) (1, tma_cgroup_info{cgroup!="other"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.name }} on {{ $labels.instance }}: contention costs {{ $value | printf \"%.0f\" }}% of its time"
          description: "Run 'tmactl why --cgroup {{ $labels.cgroup }}' there."

      # Only on hosts where 'tmactl roofline' has kept a ceiling.
      - alert: MemoryBusFull
        expr: |
          sum by (instance, socket) (rate(tma_memory_bytes_total[5m]))
            / sum by (instance, socket) (rate(tma_memory_measured_seconds_total[5m]))
            / max by (instance, socket) (tma_memory_ceiling_bytes_per_second) > 0.75
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: the memory bus of socket {{ $labels.socket }} is at {{ $value | humanizePercentage }} of its ceiling"
          description: "Run 'tmactl why' there to see which container fills it."

      # The limit allows for hosts without the module, where an export measures 5 s of every 15.
      - alert: TmaNotMeasuring
        expr: min by (instance) (rate(tma_measured_seconds_total[10m])) < 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: less than a quarter of the time is measured"
          description: "'tmactl status' there shows whether the collection is paused, or who has the counters."

      # node_exporter goes on serving the last file that was written.
      - alert: TmaExportStale
        expr: time() - node_textfile_mtime_seconds{file=~".*tma\\.prom"} > 300
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: 'tmactl export' has not run for five minutes"
