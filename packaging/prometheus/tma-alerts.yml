# Example rules for the metrics of "tmactl export". List this file under rule_files.
groups:
  - name: tma
    rules:
      - record: instance:tma_node:ratio_rate5m
        expr: |
          sum by (instance, node) (rate(tma_node_cycles_total[5m]))
            / sum by (instance, node) (rate(tma_node_measured_cycles_total[5m]))

      # The second term leaves out hosts with less than about one CPU's worth of work.
      - alert: CacheLineContention
        expr: |
          max by (instance) (avg_over_time(tma_derived{metric="contention_cost"}[5m])) > 15
            and on (instance) sum by (instance) (rate(tma_cycles_total[5m])) > 2e9
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: contention costs {{ $value | printf \"%.0f\" }}% of the time"
          description: "Run 'tmactl why' there to see which cache lines the CPUs fight over."

      # node_exporter goes on serving the last file that was written.
      - alert: TmaExportStale
        expr: time() - node_textfile_mtime_seconds{file=~".*tma\\.prom"} > 300
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}: 'tmactl export' has not run for five minutes"
