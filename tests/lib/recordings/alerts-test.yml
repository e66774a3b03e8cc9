# For "promtool test rules": three hosts, of which one is both busy and contended.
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
      - series: node_textfile_mtime_seconds{instance="storm",file="/textfile/tma.prom"}
        values: 0+60x20
      - series: node_textfile_mtime_seconds{instance="calm",file="/textfile/tma.prom"}
        values: 0+0x20
    alert_rule_test:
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
