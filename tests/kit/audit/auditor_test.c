/* An auditor of the host's own, behind toise_audit. */
#include "support/harness.h"

#include <toise/auditor.h>

/* Suspects the second row, takes the last for a copy of the first, and suggests the class `data`.
 */
static toise_status audit(const void *self, toise_context *unused, toise_auditing *call)
{
    call->judged[1] = call->suspect[1] = true;
    call->suggested[1] = *(const int32_t *)toise_part_plugin(toise_self_part(self))->data;
    call->duplicate_of[3] = 0;
    return TOISE_OK;
}

static void the_findings_of_an_auditor_are_checked_and_summed_up(void **state)
{
    static int32_t suggested = 0;
    static const toise_auditor mine = {TOISE_DESCRIBE(toise_auditor, "auditor", "mine"),
                                       .data = &suggested, .audit = audit};
    const toise_data *data = data_from(random_matrix(4, 2), (const char *[]){"a", "b", "a", "b"});
    toise_findings *findings = NULL;
    assert_ok(toise_plugin_register(context, &mine, NULL));
    toise_audit_options options = {.size = sizeof options, .auditor = part("auditor.mine")};
    assert_ok(toise_audit(context, data, &options, &findings));
    assert_ok(toise_hold(context, findings));
    assert_int_equal((int)toise_map_get(findings->summary, "suspects").number, 1);
    assert_int_equal((int)toise_map_get(findings->summary, "conflicts").number, 2);
    suggested = 2;
    assert_fails(toise_audit(context, data, &options, &findings), TOISE_BAD_PLUGIN, "row 2");
    options.auditor = part("knn");
    assert_fails(toise_audit(context, data, &options, &findings), TOISE_INVALID, "auditor");
}

RUN_TESTS(TEST(the_findings_of_an_auditor_are_checked_and_summed_up));
