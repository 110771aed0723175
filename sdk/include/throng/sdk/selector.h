/* For those who implement or call a storage. */
#ifndef THRONG_SDK_SELECTOR_H
#define THRONG_SDK_SELECTOR_H

#include <throng/sdk/list.h>
#include <throng/storage.h>

/* Whether it selects an entity with these components, which are ascending. */
static inline bool throng_selector_matches(const throng_selector_t *selector,
                                           const throng_component_t *components, uint32_t count) {
    for (uint32_t i = 0; i < selector->with_count; i++)
        if (!throng_sorted_has(components, count, selector->with[i])) return false;
    for (uint32_t i = 0; i < selector->without_count; i++)
        if (throng_sorted_has(components, count, selector->without[i])) return false;
    return true;
}

#endif
