/* Prints a token for Azure Resource Manager, as the identity that the environment names. */
#include <aztoken.h>
#include <stdio.h>

int main(void) {
    const char *scope = "https://management.azure.com/.default";
    aztoken_credential *credential = NULL;
    aztoken_token *token = NULL;
    aztoken_error *error = NULL;

    aztoken_result result = aztoken_credential_new("{\"use_environment\": true}", &credential, &error);
    if (result == AZTOKEN_OK) {
        result = aztoken_credential_get_token(credential, scope, &token, &error);
    }
    if (result == AZTOKEN_OK) {
        puts(aztoken_token_value(token));
    } else {
        fprintf(stderr, "%s\n", aztoken_error_message(error));
    }

    aztoken_error_free(error);
    aztoken_token_free(token);
    aztoken_credential_free(credential);
    return result == AZTOKEN_OK ? 0 : 1;
}
