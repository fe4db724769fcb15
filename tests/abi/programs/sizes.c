/* Prints the sizes of structs that have grown since ABI 1.0. */
#include <stdio.h>
#include <toise/learner.h>
#include <toise/manifold.h>
#include <toise/objective.h>
#include <toise/optimizer.h>
#include <toise/trial.h>

int main(void)
{
    printf("learner %zu manifold %zu optimizer %zu binding %zu trial %zu\n", sizeof(toise_learner),
           sizeof(toise_manifold), sizeof(toise_optimizer), sizeof(toise_binding),
           sizeof(toise_trial));
    return 0;
}
