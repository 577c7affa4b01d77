# Prints the milliseconds, the BIC and the adjusted Rand index of mclust's default search
# on a CSV file whose last column is the label.
suppressPackageStartupMessages(library(mclust))
rows <- read.csv(commandArgs(trailingOnly = TRUE)[1])
seconds <- system.time(fit <- Mclust(rows[, -ncol(rows)], verbose = FALSE))[["elapsed"]]
cat(1000 * seconds, -fit$bic, adjustedRandIndex(fit$classification, rows[, ncol(rows)]))
