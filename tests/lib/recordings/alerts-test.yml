# For "promtool test rules": of the first three hosts, one is both busy and contended. The fourth has
# a contended container that is a twentieth of its work, and one that hardly runs.
rule_files:
  - ../../../packaging/prometheus/tma-alerts.yml
tests:
  - interval: 1m
    input_series:
      - series: tma_cycles_total{instance="storm",socket="0"}
        values: 0+6e11x20
      - series: tma_derived{instance="storm",socket="0",metric="contention_cost",unit="percent"}
        values: 24+0x20
      - series: tma_cycles_total{instance="calm",socket="0"}
        values: 0+6e11x20
      - series: tma_derived{instance="calm",socket="0",metric="contention_cost",unit="percent"}
        values: 5+0x20
      - series: tma_cycles_total{instance="quiet",socket="0"}
        values: 0+6e9x20
      - series: tma_derived{instance="quiet",socket="0",metric="contention_cost",unit="percent"}
        values: 80+0x20
      - series: tma_cycles_total{instance="large",cgroup="/a"}
        values: 0+6e11x20
      - series: tma_derived{instance="large",cgroup="/a",metric="contention_cost",unit="percent"}
        values: 40+0x20
      - series: tma_cgroup_info{instance="large",cgroup="/a",name="db"}
        values: 1+0x20
      - series: tma_cycles_total{instance="large",cgroup="/b"}
        values: 0+114e11x20
      - series: tma_derived{instance="large",cgroup="/b",metric="contention_cost",unit="percent"}
        values: 2+0x20
      - series: tma_cgroup_info{instance="large",cgroup="/b",name="web"}
        values: 1+0x20
      - series: tma_cycles_total{instance="large",cgroup="/c"}
        values: 0+6e9x20
      - series: tma_derived{instance="large",cgroup="/c",metric="contention_cost",unit="percent"}
        values: 90+0x20
      - series: tma_cgroup_info{instance="large",cgroup="/c",name="cron"}
        values: 1+0x20
      - series: tma_measured_seconds_total{instance="storm"}
        values: 0+20x20
      - series: tma_measured_seconds_total{instance="calm"}
        values: 500+0x20
      - series: node_textfile_mtime_seconds{instance="storm",file="/textfile/tma.prom"}
        values: 0+60x20
      - series: node_textfile_mtime_seconds{instance="calm",file="/textfile/tma.prom"}
        values: 0+0x20
      # Counted for a second in 15. Socket 0 moves 80 GB/s of its 100, and socket 1 half as much.
      - series: tma_memory_bytes_total{instance="large",socket="0",direction="read"}
        values: 0+240e9x20
      - series: tma_memory_bytes_total{instance="large",socket="0",direction="write"}
        values: 0+80e9x20
      - series: tma_memory_bytes_total{instance="large",socket="1",direction="both"}
        values: 0+160e9x20
      - series: tma_memory_measured_seconds_total{instance="large",socket="0"}
        values: 0+4x20
      - series: tma_memory_measured_seconds_total{instance="large",socket="1"}
        values: 0+4x20
      - series: tma_memory_ceiling_bytes_per_second{instance="large",socket="0"}
        values: 100e9+0x20
      - series: tma_memory_ceiling_bytes_per_second{instance="large",socket="1"}
        values: 100e9+0x20
    alert_rule_test:
      - eval_time: 15m
        alertname: MemoryBusFull
        exp_alerts:
          - exp_labels: {instance: large, socket: "0", severity: warning}
            exp_annotations:
              summary: "large: the memory bus of socket 0 is at 80% of its ceiling"
              description: "Run 'tmactl why' there to see which container fills it."
      - eval_time: 15m
        alertname: CacheLineContention
        exp_alerts:
          - exp_labels: {instance: storm, severity: warning}
            exp_annotations:
              summary: "storm: contention costs 24% of the time"
              description: "Run 'tmactl why' there to see which cache lines the CPUs fight over."
      - eval_time: 15m
        alertname: TmaExportStale
        exp_alerts:
          - exp_labels: {instance: calm, file: /textfile/tma.prom, severity: warning}
            exp_annotations:
              summary: "calm: 'tmactl export' has not run for five minutes"
      - eval_time: 15m
        alertname: ContainerCacheLineContention
        exp_alerts:
          - exp_labels:
              {instance: large, cgroup: /a, name: db, metric: contention_cost, unit: percent, severity: warning}
            exp_annotations:
              summary: "db on large: contention costs 40% of its time"
              description: "Run 'tmactl why --cgroup /a' there."
      - eval_time: 15m
        alertname: TmaNotMeasuring
        exp_alerts:
          - exp_labels: {instance: calm, severity: warning}
            exp_annotations:
              summary: "calm: less than a quarter of the time is measured"
              description: "'tmactl status' there shows whether the collection is paused, or who has the counters."
