# Prometheus rules for `flipmark wrap` and for vLLM. List this file under rule_files.
groups:
  - name: flipmark
    rules:
      - alert: FlipmarkDetectableShareFell
        # Set 0.8 a little under the share that your traffic usually has. The last line keeps a
        # quiet hour from raising it.
        expr: |
          sum by (job) (increase(flipmark_responses_total{length="long", result="detectable"}[1h]))
            / sum by (job) (increase(flipmark_responses_total{length="long"}[1h])) < 0.8
          and sum by (job) (increase(flipmark_responses_total{length="long"}[1h])) >= 20
        for: 10m
        annotations:
          summary: Only {{ $value | humanizePercentage }} of long answers are detectable
      - alert: FlipmarkLogLosesLines
        expr: increase(flipmark_lost_log_lines_total[10m]) > 0
        annotations:
          summary: The audit log is losing lines
