# Writes public data sets as Pomescope's sheets, and R's answers for those and for the trials already there.
# Usage: Rscript against_r.R FOLDER. Each case is a subfolder with apples.csv, and perhaps observed.csv.

suppressMessages({library(lmerTest); library(ordinal)})
root <- commandArgs(TRUE)[1]
answers <- list()

keep <- function(case, apples, observed = NULL) {
  dir.create(file.path(root, case))
  write.csv(unique(apples), file.path(root, case, "apples.csv"), row.names = FALSE, na = "")
  if (!is.null(observed)) write.csv(observed, file.path(root, case, "observed.csv"), row.names = FALSE)
}

# `pattern` picks the coefficients of the compared column, in the order of its levels.
answer <- function(case, model, fit, outcome, by, adjust = "", within = "", pattern = paste0("^", by)) {
  table <- coef(summary(fit))
  table <- table[grepl(pattern, rownames(table)), , drop = FALSE]
  df <- if ("df" %in% colnames(table)) table[, "df"] else Inf
  odds <- !inherits(fit, "lmerMod")
  reach <- qt(0.975, df) * table[, 2]
  answers[[length(answers) + 1]] <<- data.frame(
    case, model, outcome, by, adjust, within,
    level = sub(":week$", "", sub(paste0("^", by), "", rownames(table))),
    kind = if (odds) "odds_ratio" else ifelse(grepl(":week$", rownames(table)), "weekly_difference", "difference"),
    estimate = table[, 1], low = table[, 1] - reach, high = table[, 1] + reach, p_value = table[, ncol(table)]
  )
}

# Either optimiser sometimes stops short, so the fit with the lower deviance counts.
mixed <- function(formula, data) {
  fits <- lapply(c("bobyqa", "nloptwrap"), function(optimizer) {
    control <- lmerControl(optimizer = optimizer, check.conv.singular = "ignore")
    suppressWarnings(do.call(lmer, list(formula, data, control = control)))
  })
  fits[[which.min(sapply(fits, REMLcrit))]]
}

for (case in list.files(root)) {
  a <- read.csv(file.path(root, case, "apples.csv"))
  a$treatment <- factor(a$treatment, c("air", "CA"))
  w <- merge(read.csv(file.path(root, case, "observed.csv")), a)
  answer(case, "glm", glm(browning_score > 1 ~ treatment + orchard, binomial, a), "incidence", "treatment", "orchard")
  answer(case, "clm", clm(ordered(browning_score) ~ treatment + orchard, data = a), "browning_score", "treatment", "orchard")
  answer(case, "lmerTest", mixed(firmness ~ treatment + orchard + (1 | container), a), "firmness", "treatment", "orchard", "container")
  answer(case, "lmerTest", mixed(weight ~ (treatment + orchard) * week + (week | apple_id), w), "weight", "treatment", "orchard")
  answer(case, "lmerTest", mixed(weight ~ treatment * week + (week | apple_id) + (week | container), w), "weight", "treatment", "", "container")
}

a <- with(MASS::birthwt, data.frame(apple_id = seq_along(low), browning_score = low + 1, smoke = factor(smoke), race = factor(race), lwt))
keep("birthwt", a)
answer("birthwt", "glm", glm(browning_score > 1 ~ smoke + race + lwt, binomial, a), "incidence", "smoke", "race lwt")

a <- with(wine, data.frame(apple_id = seq_along(temp), browning_score = pmin(as.integer(rating), 4), warmth = temp, contact))
keep("wine", a)
answer("wine", "clm", clm(ordered(browning_score) ~ warmth + contact, data = a), "browning_score", "warmth", "contact")

h <- MASS::housing[rep(seq_len(nrow(MASS::housing)), MASS::housing$Freq), ]
a <- with(h, data.frame(apple_id = seq_along(Sat), browning_score = as.integer(Sat), type = factor(as.character(Type)), influence = Infl))
keep("housing", a)
answer("housing", "clm", clm(ordered(browning_score) ~ type + influence, data = a), "browning_score", "type", "influence")

a <- with(cake, data.frame(apple_id = seq_along(angle), angle, recipe, batch = replicate, heat = paste0("t", temperature)))
keep("cake", a)
answer("cake", "lmerTest", mixed(angle ~ recipe + heat + (1 | recipe:batch), a), "angle", "recipe", "heat", "batch")

growth <- list(
  ChickWeight = with(ChickWeight, data.frame(apple_id = as.integer(Chick), diet = Diet, week = Time / 7, size = weight)),
  BodyWeight = with(nlme::BodyWeight, data.frame(apple_id = as.integer(Rat), diet = Diet, week = (Time - 1) / 7, size = weight))
)
for (case in names(growth)) {
  w <- growth[[case]]
  keep(case, w[c("apple_id", "diet")], w[c("apple_id", "week", "size")])
  answer(case, "lmerTest", mixed(size ~ diet * week + (week | apple_id), w), "size", "diet")
}

# With many units, the allowance for few of them fades, and the mixed models for odds should agree too.
a <- with(MASS::bacteria, data.frame(apple_id = seq_along(y), browning_score = as.integer(y), drug = ap, child = paste("child", as.integer(ID))))
keep("bacteria", a)
answer("bacteria", "glmer", glmer(browning_score > 1 ~ drug + (1 | child), a, binomial, nAGQ = 15), "incidence", "drug", "", "child")

a <- with(subset(soup, PROD == "Test"), data.frame(apple_id = seq_along(RESP), browning_score = pmax(as.integer(SURENESS) - 2, 1), sex = factor(as.character(GENDER)), taster = paste("taster", RESP)))
keep("soup", a)
answer("soup", "clmm", clmm(ordered(browning_score) ~ sex + (1 | taster), data = a, nAGQ = 10), "browning_score", "sex", "", "taster")

write.csv(do.call(rbind, answers), file.path(root, "answers.csv"), row.names = FALSE)
