pilot: {file: t.csv, t: t, samples: [15, 15]}
samples: [40, 40]
target_error: 0.1
