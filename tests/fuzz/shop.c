/* The project that selectors choose from and that dbt's artifacts speak of. */
#include "fuzz.h"

#include "mbplan/load/project.h"

MbProject *mb_fuzz_load(const char *manifest, size_t length, GError **error)
{
    g_autofree char *path = mb_fuzz_scratch("manifest.json");
    mb_fuzz_write(path, manifest, length);
    return mb_project_open(MB_FUZZ_FOLDER "/project", &(MbProjectOptions){0}, MB_FUZZ_NOW, error);
}

const MbProject *mb_fuzz_shop(void)
{
    static MbProject *shop;
    if (shop == NULL) {
        g_autofree char *manifest = NULL;
        gsize length = 0;
        GError *error = NULL;
        REQUIRE(
            g_file_get_contents(MB_FUZZ_FOLDER "/seeds/manifest/shop", &manifest, &length, NULL));
        shop = mb_fuzz_load(manifest, length, &error);
        if (shop == NULL) {
            mb_fuzz_broken(error->message, __FILE__, __LINE__);
        }
        REQUIRE(mb_project_model(shop, "orders", NULL) != NULL);
    }
    return shop;
}
