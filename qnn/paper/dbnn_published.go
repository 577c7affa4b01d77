package paper

// A DBNNRow is a row of Table 1 of Camps-Valls et al. Accuracies are percentages.
type DBNNRow struct {
	Set                     string // dataset name for datasets.Load
	Rows, Features, Classes int
	Reported                float64 // the accuracy in the UCI repository; 0 if none
	SCH, ESCH               float64
	SCHSeconds, ESCHSeconds float64
}

// DBNNTable1 returns the published Table 1.
func DBNNTable1() []DBNNRow {
	return []DBNNRow{
		{"wdbc", 569, 30, 2, 0, 97, 98, 34.10, 40.40},
		{"glass", 214, 10, 7, 0, 69, 73, 14.98, 12.55},
		{"ionosphere", 351, 34, 2, 97, 96, 98, 23.88, 33.88},
		{"iris", 150, 4, 3, 0, 95, 97, 1.80, 2.25},
		{"liver-disorders", 345, 6, 2, 0, 59, 61, 4.14, 5.13},
		{"pima-diabetes", 768, 8, 2, 76, 75, 77, 12.28, 16.77},
		{"sonar", 208, 60, 2, 83, 90, 92, 24.96, 28.25},
		{"vehicle", 846, 18, 4, 0, 68, 74, 60.92, 71.15},
		{"vowel", 990, 10, 11, 56, 71, 81, 108.91, 150.54},
		{"wine", 178, 13, 3, 100, 95, 100, 6.94, 7.96},
	}
}

// A DBNNEntry is a method's accuracy, as a percentage, in Table 2 of
// Camps-Valls et al.
type DBNNEntry struct {
	Set, Method string
	Accuracy    float64
}

// DBNNTable2 returns the published Table 2, grouped by dataset and sorted by
// decreasing accuracy.
func DBNNTable2() []DBNNEntry {
	return []DBNNEntry{
		{"pima-diabetes", "SVM", 77.6},
		{"pima-diabetes", "ESCH-DBNN", 77.1},
		{"pima-diabetes", "Semi-Naive Bayes", 76.0},
		{"pima-diabetes", "C4.5", 76.0},
		{"pima-diabetes", "Naive Bayes", 74.5},
		{"ionosphere", "3-NN + simplex", 98.7},
		{"ionosphere", "ESCH-DBNN", 98.3},
		{"ionosphere", "MLP+BP", 96.0},
		{"ionosphere", "C4.5", 94.9},
		{"ionosphere", "SVM", 93.2},
		{"sonar", "1-NN", 97.1},
		{"sonar", "TAP MFT Bayesian", 92.3},
		{"sonar", "ESCH-DBNN", 92.1},
		{"sonar", "SVM", 90.4},
		{"sonar", "MLP+BP", 90.4},
		{"glass", "Adaptive metric NN", 75.2},
		{"glass", "ESCH-DBNN", 73.3},
		{"glass", "Discriminant Adaptive NN", 72.9},
		{"glass", "kNN", 72.0},
		{"glass", "C4.5", 68.2},
	}
}
