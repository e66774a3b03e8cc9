# For "promtool test rules": three hosts, of which one is both busy and contended.
rule_files:
  - ../../../packaging/prometheus/tma-alerts.yml
tests:
  - interval: 1m
    input_series:
      - series: tma_cycles_total{instance="storm",socket="0"}
        values: 0+6e11x20
      - series: tma_node_measured_cycles_total{instance="storm",socket="0",node="tma_contested_accesses"}
        values: 0+6e11x20
      - series: tma_node_cycles_total{instance="storm",socket="0",node="tma_contested_accesses"}
        values: 0+3e11x20
      - series: tma_cycles_total{instance="calm",socket="0"}
        values: 0+6e11x20
      - series: tma_node_measured_cycles_total{instance="calm",socket="0",node="tma_contested_accesses"}
        values: 0+6e11x20
      - series: tma_node_cycles_total{instance="calm",socket="0",node="tma_contested_accesses"}
        values: 0+3e10x20
      - series: tma_cycles_total{instance="quiet",socket="0"}
        values: 0+6e9x20
      - series: tma_node_measured_cycles_total{instance="quiet",socket="0",node="tma_contested_accesses"}
        values: 0+6e9x20
      - series: tma_node_cycles_total{instance="quiet",socket="0",node="tma_contested_accesses"}
        values: 0+5e9x20
      - series: node_textfile_mtime_seconds{instance="storm",file="/textfile/tma.prom"}
        values: 0+60x20
      - series: node_textfile_mtime_seconds{instance="calm",file="/textfile/tma.prom"}
        values: 0+0x20
    alert_rule_test:
      - eval_time: 15m
        alertname: CacheLineContention
        exp_alerts:
          - exp_labels: {instance: storm, node: tma_contested_accesses, severity: warning}
            exp_annotations:
              summary: "storm: tma_contested_accesses is at 50%"
              description: "Run 'tmactl why' there to see which cache lines the CPUs fight over."
      - eval_time: 15m
        alertname: TmaExportStale
        exp_alerts:
          - exp_labels: {instance: calm, file: /textfile/tma.prom, severity: warning}
            exp_annotations:
              summary: "calm: 'tmactl export' has not run for five minutes"
