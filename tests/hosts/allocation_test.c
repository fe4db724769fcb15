/* Fails allocations in turn through load, fit, save, load and predict. Each run must end with an
 * error about memory, or with the very result of a run in which nothing failed, and leak nothing.
 *
 * With TOISE_EVERY_ALLOCATION set, it also fails those that a loop repeats. That takes minutes. */
#include "support/harness.h"

#include "faults.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <toise/audit.h>
#include <toise/check.h>
#include <toise/lua.h>
#include <toise/vector.h>
#include <unistd.h>

/* One run of some work. It mixes what it computes into `result`, and arms the faults itself. */
typedef toise_status (*job)(const void *subject, uint64_t *result);

static int mishandled;
/* For slow work: after each failure, so many allocations are passed over. */
static int64_t passed_over;

static int count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    int count = 0;
    assert_non_null(listing);
    while (readdir(listing)) {
        count++;
    }
    closedir(listing);
    return count;
}

static int count_files(void)
{
    return count_entries("/proc/self/fd") + count_entries(".");
}

static int64_t fail_each(const char *name, job run, const void *subject, bool lasting)
{
    uint64_t expected = 0;
    int64_t failures = 0;
    faults.exhaustive = getenv("TOISE_EVERY_ALLOCATION");
    faults.lasting = lasting;
    faults.spared = INT64_MAX;
    faults.failed = -1;
    assert_ok(run(subject, &expected));
    for (faults.spared = 0;; faults.spared = faults.failed + 1 + passed_over, failures++) {
        const int files = count_files();
        uint64_t result = 0;
        faults.count = 0;
        faults.failed = -1;
        const toise_status status = run(subject, &result);
        const bool refused = status == TOISE_NO_MEMORY && strstr(toise_error(context), "memory");
        const char *fault = status == TOISE_OK ? (result == expected ? NULL : "another result")
                            : refused          ? NULL
                                               : toise_error(context);
        if (fault || count_files() != files) {
            fprintf(stderr, "# %s, with allocation %lld failing: %s\n", name,
                    (long long)faults.failed, fault ? fault : "a file is left behind");
            mishandled++;
        }
        if (faults.failed < 0) {
            return failures;
        }
    }
}

/* One failure alone, and then one after which all fail: Lua tries again, and so may a clean-up. */
static int64_t fail_in_turn(const char *name, job run, const void *subject)
{
#ifdef __SANITIZE_ADDRESS__
    return fail_each(name, run, subject, true); /* Both would take it too long. */
#else
    return fail_each(name, run, subject, false) + fail_each(name, run, subject, true);
#endif
}

/* ---- From C. Each run has a new runtime, so that opening the plugins is part of it. ---- */

typedef struct c_case {
    toise_status (*work)(toise_context *own, const struct c_case *chosen, uint64_t *result);
    const char *file;
    const char *part; /* A learner's expression, or the name of a plugin of this kind. */
    const char *kind;
} c_case;

/* A search goes on without a candidate that runs out of memory, and warns of it. */
static toise_status fail_on_memory_warnings(toise_context *own, const toise_map *report)
{
    const toise_list *warnings = toise_map_get(report, "warnings").list;
    for (int64_t i = 0; i < toise_list_count(warnings); i++) {
        const char *warning = toise_list_get(warnings, i).string;
        if (strstr(warning, "memory")) {
            return TOISE_FAIL(own, TOISE_NO_MEMORY, "%s", warning);
        }
    }
    return TOISE_OK;
}

static toise_status fit_and_use(toise_context *own, const c_case *chosen, uint64_t *result)
{
    toise_data *data = NULL;
    toise_part *learner = NULL;
    toise_part *classifier = NULL;
    toise_model *model = NULL;
    toise_data *embedded = NULL;
    int32_t *labels = NULL;
    TOISE_HOLD(own, data, toise_load(own, chosen->file, NULL, &data));
    TOISE_HOLD(own, learner, toise_part_parse(own, chosen->part, &learner));
    TOISE_HOLD(own, classifier, toise_part_parse(own, "knn{ k = 1 }", &classifier));
    TOISE_HOLD(own, model, toise_fit_classifier(own, learner, classifier, data, 1, &model));
    TOISE_TRY(fail_on_memory_warnings(own, toise_model_report(model)));
    TOISE_TRY(toise_model_save(own, model, "model.npz"));
    TOISE_HOLD(own, model, toise_model_load(own, "model.npz", &model));
    TOISE_HOLD(own, embedded, toise_transform_data(own, model, data, &embedded));
    TOISE_TRY(toise_data_save(own, embedded, "embedded.csv"));
    *result = toise_data_hash(embedded, 0);
    if (data->targets) {
        return TOISE_OK;
    }
    TOISE_SCRATCH(own, labels, data->x.rows);
    TOISE_TRY(toise_predict(own, model, data->x, labels));
    for (int64_t i = 0; i < data->x.rows; i++) {
        *result = toise_mix(*result, (uint64_t)labels[i]);
    }
    return TOISE_OK;
}

/* The first law of each kind calls the part's slots. An auditor has no laws, so it audits. */
static toise_status call_slots(toise_context *own, const c_case *chosen, uint64_t *result)
{
    toise_part *used = NULL;
    TOISE_HOLD(own, used, toise_part_new(own, chosen->kind, chosen->part, toise_nil(), &used));
    if (strcmp(chosen->kind, "auditor") != 0) {
        return toise_check_law(own, used, 0);
    }
    toise_data *data = NULL;
    toise_findings *findings = NULL;
    const toise_audit_options options = {.size = sizeof options, .auditor = used};
    TOISE_HOLD(own, data, toise_load(own, chosen->file, NULL, &data));
    TOISE_HOLD(own, findings, toise_audit(own, data, &options, &findings));
    *result = toise_value_hash(toise_map_value(findings->summary), 0);
    return fail_on_memory_warnings(own, findings->summary);
}

static toise_status audit_hastily(toise_context *own, const c_case *chosen, uint64_t *result)
{
    toise_set_effort(own, 0.01);
    return call_slots(own, chosen, result);
}

static toise_status work_alone(toise_context *own, const c_case *chosen, uint64_t *result)
{
    TOISE_TRY(toise_configure(own, "threads", "1"));
    return chosen->work(own, chosen, result);
}

static toise_status run_in_c(const void *subject, uint64_t *result)
{
    toise_runtime *runtime = NULL;
    toise_context *own = NULL;
    faults.armed = true;
    if (toise_runtime_new(&runtime) || toise_context_new(runtime, &own)) {
        faults.armed = false;
        toise_release(runtime);
        return TOISE_FAIL(context, TOISE_NO_MEMORY, "no memory to start with");
    }
    const toise_mark mark = toise_scratch_mark(own);
    toise_status status = toise_rewind(own, mark, work_alone(own, subject, result));
    faults.armed = false;
    toise_set_error(context, "%s", toise_error(own));
    if (toise_memory_used(own) != 0) {
        status = TOISE_FAIL(context, TOISE_INVALID, "%d bytes leak", (int)toise_memory_used(own));
    }
    toise_context_free(own);
    toise_release(runtime);
    return status;
}

static void write_data(void)
{
    void *frame = NULL;
    mishandled = 0;
    /* Giving the heap back after each run would take most of the time. */
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    backtrace(&frame, 1); /* Its first call loads a library. */
    const char *folder = getenv("TMPDIR");
    assert_true(folder && chdir(folder) == 0);
    const toise_data *histograms = random_data(14, 3, 2);
    toise_exp(context, 14 * 3, histograms->x.data);
    assert_ok(toise_data_save(context, histograms, "data.csv"));
    assert_ok(toise_data_save(context, histograms, "data.npz"));
    assert_int_equal(system("printf '1,2,a\\n2,1,a\\n5,7,b\\n' > few.csv"), 0);
}

static void sweep(const char *file, const char *learner, int64_t *failures)
{
    const char *name = NULL;
    assert_ok(toise_sprintf(context, &name, "%s on %s", learner, file));
    *failures += fail_in_turn(name, run_in_c, &(c_case){fit_and_use, file, .part = learner});
}

static void report(int64_t failures)
{
    printf("# %lld allocations failed\n", (long long)failures);
    assert_true(failures > 100);
    assert_int_equal(mishandled, 0);
}

static void every_learner_withstands_it(void **state)
{
    /* For the learners that require options, or are slow without. */
    static const char *const with_options[] = {
        "pipeline{ scale{}, centroid{} }",
        "tune{ candidates = { scale{}, pca{} }, folds = 2 }",
        "minimize{ objective = 'nca' }",
        "gb_lmnn{ trees = 2 }",
        "forest{ trees = 3 }",
        "boost{ trees = 3, folds = 2 }",
        "blend{ learners = { 'knn', 'centroid' }, folds = 2 }",
        "kmeans{ k = 2 }",
        "tangent{ manifold = 'euclidean' }",
        "clean{ k = 3 }"};
    toise_list *learners = NULL;
    int64_t failures = 0;
    write_data();
    FILE *matrices = fopen("matrices.csv", "w");
    assert_non_null(matrices);
    fputs("4,2,2,1,a\n1,0,0,2,b\n5,1,1,1.5,a\n1.5,-1,-1,3,b\n", matrices);
    fclose(matrices);
    assert_ok(toise_plugin_list(context, "learner", &learners));
    assert_ok(toise_hold(context, learners));
    for (int64_t i = 0; i < toise_list_count(learners); i++) {
        const char *name = toise_map_get(toise_list_get(learners, i).map, "name").string;
        const char *learner = name;
        for (size_t j = 0; j < sizeof with_options / sizeof with_options[0]; j++) {
            const bool named = strncmp(with_options[j], name, strlen(name)) == 0;
            learner = named && with_options[j][strlen(name)] == '{' ? with_options[j] : learner;
        }
        /* auto goes on after most failures, through hundreds of fits: fewer rows make fewer. */
        const char *file = strcmp(name, "auto") == 0 ? "few.csv" : "data.csv";
        sweep(strcmp(name, "shrink") == 0 ? "matrices.csv" : file, learner, &failures);
    }
    report(failures);
}

/* A policy has no laws, but every fit calls it. */
static void every_other_plugin_withstands_it(void **state)
{
    toise_list *plugins = NULL;
    int64_t failures = 0;
    write_data();
    assert_ok(toise_plugin_list(context, NULL, &plugins));
    assert_ok(toise_hold(context, plugins));
    for (int64_t i = 0; i < toise_list_count(plugins); i++) {
        const toise_map *entry = toise_list_get(plugins, i).map;
        const char *kind = toise_map_get(entry, "kind").string;
        const char *name = toise_map_get(entry, "name").string;
        if (strcmp(kind, "learner") != 0 && strcmp(kind, "policy") != 0) {
            failures += fail_in_turn(name, run_in_c, &(c_case){call_slots, "data.csv", name, kind});
        }
    }
    /* On fewer rows the audit does without its default learners. */
    assert_ok(toise_data_save(context, random_data(200, 2, 2), "many.csv"));
    passed_over = 100;
    failures += fail_in_turn("the audit's learners", run_in_c,
                             &(c_case){audit_hastily, "many.csv", "noise_model", "auditor"});
    passed_over = 0;
    report(failures);
}

static void parts_inside_learners_withstand_it(void **state)
{
    static const char *const learners[] = {
        "knn{ manifold = 'euclidean' }",
        "index{ manifold = 'euclidean' }",
        "centroid{ manifold = 'euclidean' }",
        "kmeans{ k = 2, restarts = 1, max_iterations = 1, loss = 'huber' }",
        "kernel_ridge{ kernel = 'linear', codes = 'scale', max_iterations = 1 }",
        "rml{ kernel = 'rbf' }",
        "rml{ kernel = 'laplacian', landmarks = 5, loss = 'huber' }",
        "rml{ generator = generator.transport{ rounds = 2 }, loss = 'student' }",
        "rgml{ manifold = 'spd_log_euclidean', optimizer = 'conjugate_gradient', pairs = 20 }",
        "rgml{ manifold = 'spd_frobenius', loss = 'gaussian', optimizer = 'gradient_descent' }",
        "rgml{ manifold = 'diagonal' }",
        "rgml{ manifold = 'spd_bures', loss = 'student', optimizer = optimizer.trust_regions{ "
        "max_iterations = 2 } }",
        "nca{ manifold = 'grassmann', dims = 2, optimizer = optimizer.adam{ batch = 8, "
        "max_iterations = 2 } }",
        "nca{ manifold = manifold.fixed_rank{ rank = 2 }, optimizer = optimizer.sgd{ "
        "max_iterations = 2 } }",
        "nca{ manifold = 'sphere', optimizer = optimizer.trust_regions{ max_iterations = 2 } }",
        "minimize{ objective = 'mcml', manifold = 'stiefel', dims = 2 }",
        "minimize{ objective = 'proxy', map = map.network{ hidden = { 3 } }, optimizer = "
        "optimizer.adam{ batch = 8, max_iterations = 2 } }",
        "minimize{ objective = objective.virtual_points{ loss = 'student' }, map = 'full', "
        "optimizer = optimizer.lbfgs{ max_iterations = 2 } }",
        "contrastive{ map = 'diagonal', optimizer = optimizer.adam{ batch = 8, max_iterations = 2 "
        "} }",
    };
    int64_t failures = 0;
    write_data();
    for (size_t i = 0; i < sizeof learners / sizeof learners[0]; i++) {
        sweep("data.csv", learners[i], &failures);
    }
    sweep("few.csv", "auto{ linear = true, effort = 0.01 }", &failures);
    /* Copies are merged into weights. */
    assert_int_equal(system("(cat data.csv; tail -n 5 data.csv) > copies.csv"), 0);
    sweep("copies.csv", "pipeline{ pca, kernel_ridge }", &failures);
    sweep("copies.csv", "blend{ learners = { 'knn', 'centroid' }, folds = 2 }", &failures);
    report(failures);
}

static void typed_columns_withstand_it(void **state)
{
    int64_t failures = 0;
    write_data();
    FILE *file = fopen("typed.csv", "w");
    assert_non_null(file);
    fputs("note,shop,buyer,opened,kind\n", file);
    for (int i = 0; i < 100; i++) {
        fprintf(file, "a note on item %d,S%d,B%d,2024-03-%d,%c\n", i % 45, i % 47,
                i % 94 < 47 || i % 2 ? i % 47 : i % 43, 10 + i % 17, "xy"[i % 3 == 0]);
    }
    assert_int_equal(fclose(file), 0);
    sweep("typed.csv", "encode{ reserve = true }", &failures);
    file = fopen("sales.csv", "w");
    assert_non_null(file);
    fputs("year,shop,target\n", file);
    for (int i = 0; i < 100; i++) {
        fprintf(file, "%d-03-01,S%d,%d.5\n", 1925 + i, i % 47, (10 + i) * (4 + i % 3));
    }
    assert_int_equal(fclose(file), 0);
    sweep("sales.csv", "blend{ learners = { 'knn' }, trend = true }", &failures);
    report(failures);
}

static void every_format_withstands_it(void **state)
{
    static const char *const files[] = {"data.npz", "data.csv.gz", "data.svm", "data.arff"};
    int64_t failures = 0;
    write_data();
    assert_int_equal(system("gzip -kf data.csv && printf '1 1:2 2:3\\n2 2:1\\n1 1:4\\n' > data.svm"
                            " && printf '@relation r\\n@attribute a real\\n@attribute b {u,v}\\n"
                            "@attribute c {x,y}\\n@data\\n1,u,x\\n2,v,y\\n3,u,x\\n' > data.arff"),
                     0);
    for (size_t i = 0; i < sizeof files / sizeof files[0]; i++) {
        sweep(files[i], "identity", &failures);
    }
    report(failures);
}

/* ---- From Lua, whose own allocations fail too ---- */

static const char main_script[] =
    "local toise = ...\n"
    "local cauchy = toise.define.loss{ name = 'cauchy', evaluate = function(t, p)\n"
    "  return (p + 1) * (1 + t):log(), (p + 1) / (1 + t)\n"
    "end }\n"
    "return function()\n"
    "  local train, test = toise.load('data.csv'):split{ train = 0.7 }\n"
    "  local optimizer = toise.optimizer.lbfgs{ max_iterations = 2 }\n"
    "  local rgml = toise.learner.rgml{ loss = cauchy(), optimizer = optimizer }\n"
    "  toise.learner.pipeline{ rgml, toise.learner.knn{ k = 1 } }:fit(train):save('model.npz')\n"
    "  local model = toise.load_model('model.npz')\n"
    "  return table.concat(model:predict(test)) .. model:transform(test).x:sum()\n"
    "    .. #model.report.stages\n"
    "end";

static const char online_script[] =
    "local toise = ...\n"
    "return function()\n"
    "  local rml = toise.learner.rml{ lambda = 1 }\n"
    "  local one, other = rml:online(), rml:online()\n"
    "  for batch in toise.batches('data.npz', { rows = 8 }) do one:update(batch) end\n"
    "  local data = toise.load('data.csv'):mislabel{ rate = 0.1 }\n"
    "  local model = one:merge(other:update(data)):model()\n"
    "  local embedded = model:transform(data)\n"
    "  for _, kind in ipairs{ 'npz', 'tsv' } do embedded:save('embedded.' .. kind) end\n"
    "  local knn = toise.learner.knn{ k = 3 }:fit(embedded)\n"
    "  return model:metric():sum() .. knn:votes(embedded):norm()\n"
    "    .. knn:neighbors(embedded, 2):sum() .. knn:score(embedded, { measure = 'map' })\n"
    "end";

/* Each is the body of a function that returns a string. `data` has labels, and `x` is its rows. */
static const char *const uses[] = {
    "local table = toise.load('table.csv', { infer = true, target = 'price' })\n"
    "local model = learner.pipeline{ 'impute', 'rml', learner.knn{ k = 2 } }:fit(table)\n"
    "model = toise.model_from_bytes(model:bytes())\n"
    "return select(3, model:neighbors(table, 1))[2][1] .. model:importances().age\n"
    "  .. model:contributions(table:rows{ 1 }):sum()\n"
    "  .. model:score(table) .. model:score(table, { measure = 'mae' })",

    "local sales = toise.load('sales.csv', { weight = 'count', target = 'price' })\n"
    "sales:save('saved.csv')\n"
    "local again = toise.load('saved.csv', { like = sales })\n"
    "return again:times()[2] .. again:targets()[2] .. table.concat(again.features)",

    "local model, scores = learner.knn{ k = 3 }:fit(data), ''\n"
    "for _, measure in ipairs{ 'auc', 'log_loss', 'recall', 'balanced' } do\n"
    "  scores = scores .. model:score(data, { measure = measure })\n"
    "end\n"
    "return scores",

    "local rows = toise.data(toise.randn(40, 2, 1))\n"
    "local model = toise.model_from_bytes(learner.index():fit(rows):bytes())\n"
    "local qrels = { { 1, 3, 2 }, { 1, 9 }, { 2, 40 } }\n"
    "return model:score({ { 0, 1 }, { 1, 0 } }, { qrels = qrels, measure = 'mrr' })\n"
    "  .. model:score(rows, { similar = { { 1, 2 }, { 2, 3 } }, measure = 'ndcg' })",

    "local numbers = toise.data(x, nil, nil, { targets = x:column(1) })\n"
    "return table.concat(learner.kernel_ridge{ map = 'full' }:fit(numbers):predict(x))",

    "local boost = learner.boost{ trees = 3, folds = 2, generator = 'transport', loss = 'huber' }\n"
    "return table.concat(toise.model_from_bytes(boost:fit(data):bytes()):predict(x))",
    "local rows, targets = {}, {}\n"
    "for i = 1, 100 do rows[i], targets[i] = { i }, i * (i % 7) end\n"
    "local numbers = toise.data(rows, nil, nil, { targets = targets })\n"
    "local fitted = learner.boost{ trees = 2, folds = 2 }:fit(numbers)\n"
    "return tostring(toise.model_from_bytes(fitted:bytes()):interval({ { 5 } }))",

    "local ridge = learner.kernel_ridge{ kernel = 'polynomial', generator = 'transport',\n"
    "  loss = 'student', max_iterations = 1 }\n"
    "return table.concat(toise.model_from_bytes(ridge:fit(data):bytes()):predict(x))",

    "local numbers = toise.data(x, nil, nil, { targets = x:column(1) })\n"
    "local network = learner.network{ epochs = 1, folds = 2, dropout = 0.1, loss = 'student' }\n"
    "return table.concat(toise.model_from_bytes(network:fit(numbers):bytes()):predict(x))",

    "local timed = toise.data(x, data:labels(), nil, { times = x:column(1) })\n"
    "local member = learner.pipeline{ 'clamp', 'knn' }\n"
    "return learner.blend{ member, left_out = true }:fit(timed).report.judged\n"
    "  .. #timed:fold{ folds = 2, fold = 1 }",

    "local model = learner.ratios():fit(x * toise.matrix{ { 1, 1 }, { 1, 1 }, { 0, 1 } })\n"
    "return model.report.pairs:sum() .. model:transform(x * toise.ones(3, 2)):sum()",

    "local noisy = data:mislabel{ rate = 0.1, to = 'similar' }\n"
    "return table.concat(toise.audit(noisy, { quick = true }).score)",

    "local steps = toise.optimizer.adam{ max_iterations = 2 }\n"
    "local similar = { { 1, 3 }, { 2, 4 }, { 5, 7 }, { 6, 8 } }\n"
    "local model = learner.contrastive{ optimizer = steps }:fit(x, { similar = similar })\n"
    "model:export('map.npz')\n"
    "return tostring(model:same({ 1, 2, 3 }, { 3, 2, 1 })) .. model:with_rows(data):neighbors(x, "
    "1):sum()",

    "local queries, qrels = toise.randn(10, 3, 1), {}\n"
    "for i = 1, 10 do qrels[i] = { i, i % 8 + 1 } end\n"
    "local adapter = learner.adapter{ dims = 2, optimizer = toise.optimizer.adam{ batch = 8, "
    "max_iterations = 1 } }\n"
    "return tostring(adapter:fit(x, { queries = queries, qrels = qrels }):transform(x):sum())",

    "local steps = toise.optimizer.adam{ max_iterations = 1 }\n"
    "local search = learner.pipeline{ learner.adapter{ optimizer = steps }, 'index' }\n"
    "require('toise.core').save_bytes('qrels.txt', 'query document grade\\n1 2 1\\n2 3 2\\n')\n"
    "local named = toise.data(x, nil, nil, { features = { 'a', 'b', 'c' } })\n"
    "local fitted = search:fit(named, { queries = x:rows{ 4, 5 }, qrels = 'qrels.txt' })\n"
    "local model = toise.model_from_bytes(fitted:bytes()):with_rows(x)\n"
    "return model:neighbors(x, 1):sum() .. model:distance(x, x)[1]",

    "local sparse = toise.load('sparse.svm', { storage = 'original' })\n"
    "local model = learner.pipeline{ learner.pca{ dims = 1 }, 'rml', learner.knn{ k = 1 } "
    "}:fit(sparse)\n"
    "return table.concat(model:predict(sparse))",

    "local model = learner.index():fit(toise.data(toise.randn(70, 2, 1)))\n"
    "model = model:with_rows(toise.data(toise.randn(2000, 2, 2)))\n"
    "model = model:with_rows(toise.data({ { 1, 2 } }, nil, nil, { ids = { 'a' } }))\n"
    "return tostring(model:neighbors(toise.randn(70, 2, 3), 1):sum())",

    "local weights = x:column(1) + 1\n"
    "local model = learner.knn{ k = 3 }:fit(toise.data(x, data:labels(), nil, { weights = weights "
    "}))\n"
    "return model:probabilities(x):norm() .. toise.audit(data, { learner = 'centroid' }).score[1]",

    "local matrices = {}\n"
    "for i = 1, 6 do matrices[i] = toise.matrix{ { i, 1 }, { 1, 2 + i % 2 } } end\n"
    "local rows = toise.data(matrices, { 1, 2, 1, 2, 1, 2 })\n"
    "return learner.tangent():fit(rows):transform(rows).x:norm()\n"
    "  .. learner.knn{ k = 1, manifold = 'spd' }:fit(rows):score(rows)",

    "local trial = toise.experiment{ datasets = { { name = 'set', data = data } },\n"
    "  learners = { 'centroid' }, repeats = 1, noise = 0.2 }:trials()[1]\n"
    "local pieces = { tostring(trial.error or error(trial.message)) }\n"
    "require('toise.core').save_stream('error.txt', function() return table.remove(pieces) end)\n"
    "return tostring(trial.error)",

    "local q, r = x:qr()\n"
    "local values = { a = { q:sum(), r:det(), x:distance2():max(), 7, true }, b = 'text' }\n"
    "return require('toise.core').json{ keys = { 'a', 'b', 'c' }, values = values }",

    "local a = x:t() * x\n"
    "local point = toise.minimize{ manifold = 'spd', start = toise.eye(3),\n"
    "  optimizer = toise.optimizer.lbfgs{ max_iterations = 1 },\n"
    "  value = function(m) return m:solve(a):trace() + m:logm():trace() end }\n"
    "return tostring(point:sum())",
};

static toise_status run_in_lua(const void *subject, uint64_t *result)
{
    lua_State *L = (lua_State *)subject;
    const int64_t used = toise_memory_used(toise_lua_context(L));
    lua_pushvalue(L, 1);
    faults.armed = true;
    const int outcome = lua_pcall(L, 0, 1, 0);
    faults.armed = false;
    toise_set_error(context, "%s", lua_tostring(L, -1));
    *result = toise_value_hash(toise_string(lua_tostring(L, -1)), 0);
    lua_settop(L, 1);
    lua_gc(L, LUA_GCCOLLECT);
    lua_gc(L, LUA_GCCOLLECT);
    if (toise_memory_used(toise_lua_context(L)) > used) {
        return TOISE_FAIL(context, TOISE_INVALID, "an object leaks");
    }
    return outcome == LUA_OK ? TOISE_OK : TOISE_NO_MEMORY;
}

static int64_t sweep_script(const char *name, const char *script)
{
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    assert_int_equal(luaL_loadstring(L, script), LUA_OK);
    assert_int_equal(toise_lua_open(L, toise_prefix(context)), LUA_OK);
    assert_int_equal(lua_pcall(L, 1, 1, 0), LUA_OK);
    assert_ok(toise_configure(toise_lua_context(L), "threads", "1"));
    const int64_t failures = fail_in_turn(name, run_in_lua, L);
    lua_close(L);
    return failures;
}

static void scripts_withstand_it(void **state)
{
    write_data();
    report(sweep_script("the main script", main_script) +
           sweep_script("the online script", online_script));
}

/* The wider rows pass for vectors, whose novelty is by their directions. */
static const char novelty_script[] =
    "local toise = ...\n"
    "local function fitted(rows, columns)\n"
    "  local labels = {}\n"
    "  for i = 1, rows do labels[i] = i % 2 end\n"
    "  local x = toise.randn(rows, columns, 1)\n"
    "  local model = toise.learner.knn{ k = 1 }:fit(toise.data(x, labels))\n"
    "  return toise.model_from_bytes(model:bytes()):novelty(x:row(1) * 2)[1]\n"
    "end\n"
    "return function() return fitted(30, 2) .. fitted(64, 64) end";

static const char stage_script[] =
    "local toise = ...\n"
    "local shifted = toise.define.learner{ name = 'shifted',\n"
    "  fit = function(data) return { state = { center = data.x:mean(1) } } end,\n"
    "  transform = function(state, x) return x - state.center end }\n"
    "local data = toise.load('few.csv')\n"
    "return function()\n"
    "  return "
    "tostring(toise.model_from_bytes(shifted():fit(data):bytes()):transform(data.x):norm())\n"
    "end";

static const char means_script[] =
    "local toise = ...\n"
    "local spd, disc = toise.manifold.spd(), toise.manifold.poincare()\n"
    "return function()\n"
    "  return spd:mean{ toise.eye(2), toise.matrix{ { 2, 1 }, { 1, 3 } } }:sum()\n"
    "    .. disc:mean({ { 0.1, 0.2 }, { 0.5, -0.3 }, { -0.4, 0.1 } }, { loss = 'huber' }):sum()\n"
    "end";

/* auto goes on without a map that runs out of memory, and warns of it. */
static const char search_script[] =
    "local toise = ...\n"
    "local documents, queries, qrels = toise.randn(60, 2, 1), toise.randn(60, 2, 2), {}\n"
    "for i = 1, 60 do qrels[i] = { i, i } end\n"
    "local auto = toise.learner.auto{ effort = 0.01 }\n"
    "return function()\n"
    "  local model = auto:fit(documents, { queries = queries, qrels = qrels })\n"
    "  local warnings = table.concat(model.report.warnings)\n"
    "  assert(not warnings:find('memory'), warnings)\n"
    "  return model.report.summary .. model:neighbors(queries, 1):sum()\n"
    "end";

static void auto_withstands_it_in_a_search(void **state)
{
    write_data();
    report(sweep_script("auto on judgements", search_script));
}

static void novelty_stages_in_lua_and_means_withstand_it(void **state)
{
    write_data();
    report(sweep_script("novelty", novelty_script) + sweep_script("a stage in Lua", stage_script) +
           sweep_script("means", means_script));
}

/* The parts are those that `toise new --lua` writes. */
static void a_part_of_each_kind_in_lua_withstands_it(void **state)
{
    int templates = 0;
    int64_t failures = 0;
    write_data();
    for (int64_t i = 0; toise_kind_at(i); i++) {
        const char *path = NULL;
        const char *script = NULL;
        assert_ok(toise_sprintf(context, &path, "%s/share/toise/templates/%s.lua",
                                toise_prefix(context), toise_kind_at(i)->name));
        assert_ok(toise_sprintf(
            context, &script,
            "local core, part = require 'toise.core', dofile('%s')()\n"
            "return function() return assert(not core.try_law(part, 1) and 'lawful',\n"
            "  'it breaks a law') end",
            path));
        if (access(path, F_OK) == 0) {
            failures += sweep_script(path, script);
            templates++;
        }
    }
    assert_true(templates >= 9); /* All kinds but auditors, policies and formats. */
    report(failures);
}

static void tables_searches_audits_and_derivatives_withstand_it(void **state)
{
    int64_t failures = 0;
    write_data();
    assert_int_equal(
        system("printf 'id,plan,age,price\\n71,a,3,1.5\\n52,b,,2.5\\n33,a,5,3.5\\n94,b,7,2\\n'"
               " > table.csv && printf '1 1:2 2:3\\n2 2:1\\n1 1:4\\n' > sparse.svm"),
        0);
    assert_int_equal(system("printf 'day,note,size,count,price\\n13/1/24,a new one,1 kg,2,$5\\n"
                            "14/1/24,an old one,2 lb,1,$7\\n' > sales.csv"),
                     0);
    for (size_t i = 0; i < sizeof uses / sizeof uses[0]; i++) {
        const char *script = NULL;
        assert_ok(toise_sprintf(context, &script,
                                "local toise = ...\n"
                                "local learner, data = toise.learner, toise.load('data.csv')\n"
                                "local x = data.x\n"
                                "toise.on_warning(function() end)\n"
                                "return function()\n%s\nend",
                                uses[i]));
        failures += sweep_script(uses[i], script);
    }
    report(failures);
}

RUN_TESTS(TEST(every_learner_withstands_it), TEST(every_other_plugin_withstands_it),
          TEST(parts_inside_learners_withstand_it), TEST(a_part_of_each_kind_in_lua_withstands_it),
          TEST(typed_columns_withstand_it), TEST(every_format_withstands_it),
          TEST(scripts_withstand_it), TEST(auto_withstands_it_in_a_search),
          TEST(novelty_stages_in_lua_and_means_withstand_it),
          TEST(tables_searches_audits_and_derivatives_withstand_it));
