pilot: {file: rows.csv, label: group}
samples: [40, 40]
target_error: 0.1
