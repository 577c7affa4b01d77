# Writes the CSV files in this directory from Debian's packages:
#
#   apt-get install r-base-core r-cran-mlbench r-cran-palmerpenguins python3-sklearn
#   Rscript convert.R
#
# To use packages unpacked with `dpkg-deb -x`, pass the directory that contains them.

root <- c(commandArgs(trailingOnly = TRUE), "")[1]
options(scipen = 99)

write_set <- function(name, rows, features) {
  names(rows) <- c(features, "class")
  write.csv(rows, paste0(name, ".csv"), quote = FALSE, row.names = FALSE)
}

mlbench <- function(name) {
  get(load(paste0(root, "/usr/lib/R/site-library/mlbench/data/", name, ".rda")))
}

# scikit-learn's files start with a line of counts, and number the classes from 0.
sklearn <- function(name, classes) {
  path <- paste0(root, "/usr/lib/python3/dist-packages/sklearn/datasets/data/", name, ".csv")
  rows <- read.csv(path, header = FALSE, skip = 1)
  rows[[ncol(rows)]] <- classes[rows[[ncol(rows)]] + 1]
  rows
}

write_set("glass", mlbench("Glass"), c("RI", "Na", "Mg", "Al", "Si", "K", "Ca", "Ba", "Fe"))
write_set("ionosphere", mlbench("Ionosphere"), paste0("pulse", rep(1:17, each = 2), c("_a", "_b")))
write_set("sonar", mlbench("Sonar"), paste0("band", 1:60))
write_set("vehicle", mlbench("Vehicle"), c(
  "compactness", "circularity", "distance_circularity", "radius_ratio", "pr_axis_aspect_ratio",
  "max_length_aspect_ratio", "scatter_ratio", "elongatedness", "pr_axis_rectangularity",
  "max_length_rectangularity", "scaled_variance_major", "scaled_variance_minor",
  "scaled_radius_of_gyration", "skewness_about_major", "skewness_about_minor",
  "kurtosis_about_minor", "kurtosis_about_major", "hollows_ratio"
))
write_set("iris", sklearn("iris", c("setosa", "versicolor", "virginica")), c(
  "sepal_length", "sepal_width", "petal_length", "petal_width"
))
write_set("wine", sklearn("wine_data", 1:3), c(
  "alcohol", "malic_acid", "ash", "alcalinity_of_ash", "magnesium", "total_phenols", "flavanoids",
  "nonflavanoid_phenols", "proanthocyanins", "color_intensity", "hue", "od280_od315", "proline"
))
write_set("wdbc", sklearn("breast_cancer", c("malignant", "benign")), outer(c(
  "radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity",
  "concave_points", "symmetry", "fractal_dimension"
), c("_mean", "_se", "_worst"), paste0))
file.copy(paste0(root, "/usr/lib/R/site-library/palmerpenguins/extdata/penguins.csv"), ".", overwrite = TRUE)
