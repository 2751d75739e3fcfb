# lm-evaluation-harness only asks. `qrcd-eval fix` then makes a run from its samples, which `score` takes.
task: qrcd
custom_dataset: !function qrcd.items
metadata:
  split: 2023/dev
test_split: test
output_type: generate_until
doc_to_text: prompt
doc_to_target: id
generation_kwargs:
  until: []
  do_sample: false
  max_gen_toks: 1024
metric_list:
  - metric: bypass
