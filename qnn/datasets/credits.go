package datasets

import "github.com/qnnlab/qnnlab/qnn"

// credits holds the creators of each dataset, and a remark for its Notes.
var credits = map[string]struct{ creators, remark string }{
	"glass":           {"B. German; donor V. Spiehler", "Class 4 never occurs. The Id column, which gives the class away, is left out."},
	"ionosphere":      {"the Space Physics Group, Johns Hopkins APL; donor V. Sigillito", "pulse1_b is always 0."},
	"iris":            {"R. A. Fisher; donor M. Marshall", ""},
	"isolet":          {"R. Cole and M. Fanty; donor T. Dietterich", "Classes 1 to 26 are the letters A to Z. The two parts share no speaker."},
	"liver-disorders": {"BUPA Medical Research Ltd.; donor R. Forsyth", "The class is a train/test selector, not a diagnosis. The benchmark literature uses it as the label."},
	"pendigits":       {"E. Alpaydin and F. Alimoglu", "The two parts share no writer."},
	"sonar":           {"R. P. Gorman and T. Sejnowski", "M is a mine (a metal cylinder), R a rock."},
	"vehicle":         {"the Turing Institute, Glasgow (J. P. Siebert, P. Mowforth, B. Shepherd)", "Publications must acknowledge the Turing Institute."},
	"vowel":           {"D. Deterding, M. Niranjan and T. Robinson; speaker columns by P. Turney", "Classes 0 to 10 are hid, hId, hEd, hAd, hYd, had, hOd, hod, hUd, hud, hed. Groups holds the speakers; 0 to 7 are the official training part."},
	"wdbc":            {"W. Wolberg, W. N. Street and O. Mangasarian", ""},
	"wine":            {"M. Forina and others; donor S. Aeberhard", ""},
	"yeast":           {"K. Nakai; donor P. Horton", ""},
}

// applyCredits sets d.Name, replaces d.Notes with the credits of the dataset, and
// returns d.
func applyCredits(datasetName string, d *qnn.Dataset) *qnn.Dataset {
	c := credits[datasetName]
	d.Name, d.Notes = datasetName, []string{"From the UCI Machine Learning Repository. Created by " + c.creators + "."}
	if c.remark != "" {
		d.Notes = append(d.Notes, c.remark)
	}
	return d
}
