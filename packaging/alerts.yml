# Example rules for Prometheus. `binrelay status` and the status page give each cause and way out.
groups:
  - name: binrelay
    rules:
      - alert: BinrelayDown
        expr: up{job="binrelay"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: BinrelaySourceStopped
        expr: binrelay_source_state{state="stopped"} == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.source }} has stopped, and needs a person"
      - alert: BinrelaySourceUnreachable
        expr: binrelay_source_state{state="connecting"} == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.source }} cannot be followed"
      - alert: BinrelaySourceLags
        expr: binrelay_source_lag_seconds > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The relay is over a minute behind {{ $labels.source }}"
      - alert: BinrelaySemiSyncInactive
        expr: binrelay_semi_sync_active == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Commits on {{ $labels.source }} do not wait for the relay"
      - alert: BinrelayReplicaLags
        expr: binrelay_replica_lag_seconds > 300
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Replica {{ $labels.server_id }} reads over five minutes late"
      - alert: BinrelayReplicaGone
        expr: binrelay_gone_replicas > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "A replica of {{ $labels.source }} has disconnected, and has not come back"
      - alert: BinrelayApplierStopped
        expr: sum without (state) (binrelay_applier_state{state=~"connecting|stopped"}) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The applier of {{ $labels.source }} does not apply"
      - alert: BinrelayApplierLags
        expr: binrelay_applier_lag_seconds > 300
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The target is over five minutes behind {{ $labels.source }}"
      - alert: BinrelayRetentionHeld
        expr: binrelay_retention_held == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "Binlogs of {{ $labels.source }} are kept past the limit"
      - alert: BinrelayArchiveLags
        expr: binrelay_archive_lag_seconds > 600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The archive of {{ $labels.source }} is over ten minutes behind"
      - alert: BinrelayDiskFills
        expr: predict_linear(binrelay_disk_free_bytes[6h], 86400) < 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The disk will be full within a day"
      - alert: BinrelaySyncsAreSlow
        expr: histogram_quantile(0.99, rate(binrelay_sync_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The disk under {{ $labels.source }} is slow"
